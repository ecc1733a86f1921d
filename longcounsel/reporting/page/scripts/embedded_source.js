// The data source of the offline file. It has the same methods as `ServerSource`, apart from those that write.
import { parseRelease } from "report/release.js";
import { compilePattern } from "report/search.js";

export class EmbeddedSource {
  isOffline = true;
  #entries = new Map();

  constructor(releases) {
    for (const { name, index, trajectories } of releases) {
      const trajectoriesByRunId = new Map(trajectories);
      const release = parseRelease(name, index, (runId) => trajectoriesByRunId.has(runId));
      this.#entries.set(name, { release, trajectoriesByRunId });
    }
  }

  async getRelease(name) {
    return this.#entries.get(name).release;
  }

  async getTrajectory(name, runId) {
    return this.#entries.get(name).trajectoriesByRunId.get(runId);
  }

  getFlags() {
    return null;
  }

  /** Return the same result as `browsing/search.py`. */
  async searchTurns(name, { pattern, run_ids: runIds, speaker: selectedSpeaker, offset, limit }) {
    const { trajectoriesByRunId } = this.#entries.get(name);
    const expression = compilePattern(pattern);
    const matches = runIds.flatMap((run) =>
      (trajectoriesByRunId.get(run)?.sessions ?? []).flatMap(({ turns }, sessionIndex) =>
        turns.flatMap(([speaker, text], turnIndex) =>
          (["", speaker].includes(selectedSpeaker) && expression.test(text)
            ? [{ run, session: sessionIndex + 1, turn: turnIndex + 1, speaker, text }]
            : []))));
    return {
      turnCount: matches.length,
      runCount: new Set(matches.map((match) => match.run)).size,
      matches: matches.slice(offset, offset + limit),
    };
  }
}
