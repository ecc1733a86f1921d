{
  "dataset": {
    "trajectories": 3,
    "sessions": 2,
    "exchanges": 2,
    "self_reports": 1
  },
  "sources": {
    "profiles": "profiles.json",
    "cues": "cues.yaml",
    "courses": "courses.csv",
    "symptoms": "symptoms.csv",
    "turn_forms": "turns.csv"
  },
  "model": {
    "engine": "endpoint",
    "name": "simulated",
    "urls": [
      "http://127.0.0.1:42079/v1"
    ]
  },
  "cues": {
    "probe": true,
    "repeats": 3,
    "held_out": 3,
    "min_per_cell": 1,
    "min_sessions": 1
  },
  "audit": {
    "reader_sessions": 4,
    "labelled_turns": 4,
    "max_total_mae": 24,
    "max_change_mae": 48
  }
}
