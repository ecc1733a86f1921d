// The index of a release, as `browsing/payloads.py` builds it.

/** Return the release `name` with `index`, which `version` identifies. `hasTranscript` tests a run id. */
export function parseRelease(name, index, hasTranscript, version = "") {
  const statuses = new Map(index.statuses);
  const readRunIds = new Set(index.readSessions.map(([runId]) => runId));
  const auditedRunIds = new Set(index.auditedSessions.map(([runId]) => runId));
  const runs = index.rows.map((row) => {
    const run = Object.fromEntries(index.columns.map((column, columnIndex) => [column, row[columnIndex]]));
    return Object.assign(run, {
      attributes: index.attributes.flatMap(([attribute, column]) =>
        (run[column] === null ? [] : [`${attribute}: ${run[column]}`])),
      status: statuses.get(run.id),
      isRead: readRunIds.has(run.id),
      hasFindings: auditedRunIds.has(run.id),
      hasTranscript: hasTranscript(run.id),
    });
  });
  return {
    name,
    runs,
    version,
    language: index.language,
    isReal: index.isReal,
    reader: { ...index.reader, sessionCount: index.readSessions.length },
    sessionCount: runs.reduce((count, run) => count + run.states.length, 0),
    transcriptCount: runs.filter((run) => run.hasTranscript).length,
    attributes: [...new Set(runs.flatMap((run) => run.attributes))]
      .sort(new Intl.Collator("en", { numeric: true }).compare),
  };
}

/** Return the run of `release` whose id is `runId`, in any letter case. */
export const findRun = (release, runId) =>
  release.runs.find((run) => run.id === runId) ??
  release.runs.find((run) => run.id.toLowerCase() === runId.toLowerCase());

/** Return the runs of `release` with the client of `run`: the same run id first, then those with a transcript. */
export const listCounterparts = (release, run) =>
  release.runs
    .filter((other) => other !== run && other.profile === run.profile)
    .sort((first, second) =>
      (second.id === run.id) - (first.id === run.id) || second.hasTranscript - first.hasTranscript);
