# The 23 features of AIDA (Lee, Han and Woo, 2026). The wording is this project's own, and model-written.
instruction: >-
  You are a clinician reviewing the current session. Rate how strongly each feature shows in what the client says,
  from 0 (no sign of it) to 10 (marked and pervasive).
options: ["0 (no sign)", "1", "2", "3", "4", "5 (moderate)", "6", "7", "8", "9", "10 (marked and pervasive)"]
questions:
  symptoms:
    - Loss of interest or pleasure in activities
    - Low, sad or hopeless mood
    - Disturbed sleep, whether too little or too much
    - Tiredness or lack of energy
    - Disturbed appetite, whether eating too little or too much
    - Worthlessness, guilt or a sense of failure
    - Difficulty concentrating
    - Slowed movement or speech, or restlessness
  language:
    - Positive emotional tone
    - Negative emotional tone
    - Attention turned on the self rather than on others or the world
    - Focus on the present rather than on the past or future
    - Telling emotions apart and naming them precisely
  distortions:
    - Mind reading, that is, assuming without evidence what others think
    - Catastrophising, that is, expecting the worst outcome
    - All-or-nothing thinking, with no middle ground
    - Emotional reasoning, that is, taking a feeling as proof
    - Labelling the self or others with a sweeping negative word
    - Negative filtering, that is, dwelling on the bad details alone
    - Overgeneralising from one event to always or never
    - Self-blame for things outside the client's control
    - Rigid rules about what the client or others should or must do
    - Discounting positives, that is, explaining good things away
