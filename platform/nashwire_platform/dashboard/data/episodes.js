// The recent episodes of an arena, end to end on one axis of game time. An episode may last only seconds.

/** How many ticks are kept, and shown at once. */
export const RECENT_TICKS = 1500;

/** What is kept of a run. `start` and `stop` are seconds since the first episode that the page has followed began. */
export function episodeOf(run) {
  const start = run.earlier.at(-1)?.stop ?? 0;
  return {
    start,
    stop: start + run.info.ticks * run.info.dt,
    estimates: run.estimates,
    progress: run.game.progress(),
    result: run.info.result,
  };
}

/** The episodes before a run, given the run that the page showed last. There are none after a gap. */
export function earlierThan({ info }, last) {
  if (last?.id === info.run_id) return last.earlier;
  if (!info.episode || last?.info.series !== info.series || last.info.seed + 1 !== info.seed) return [];
  const episodes = [...last.earlier, episodeOf(last)];
  return episodes.filter(({ stop }) => stop > episodes.at(-1).stop - RECENT_TICKS * info.dt);
}
