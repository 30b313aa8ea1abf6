// The stretches of computing between a thread's calls, and what the samples say that they are made of.
import { itemsWithin, makeItem, placeAfter } from './slice.js';

export const OFF_CPU = '(off-cpu)';

/** The calls on both sides of a moment that lies in none.
 * @param {Track} track @param {number} time @returns {(Item | undefined)[]} */
export function callsAround(track, time) {
	const place = placeAfter(track.calls, time);
	return [track.calls[place - 1], track.calls[place]];
}

/** @param {Track} track @param {number} time */
export function stretchAt(track, time) {
	const [before, after] = callsAround(track, time);
	const [start, end] = [before?.end ?? track.start, after?.start ?? track.end];
	const isThere = start <= time && time <= end && start < end;
	return isThere ? makeItem('computing', track.lane, start, end - start) : undefined;
}

/** Those that touch a window.
 * @param {Track} track @param {Period} period */
export function stretchesWithin(track, { from, until }) {
	const starts = [Math.max(from, track.start), ...itemsWithin(track.calls, from, until).map(({ end }) => end)];
	return [...new Set(starts)].flatMap(start => start < until && stretchAt(track, start) || []);
}

/** The samples of each routine, the most first. Time without a processor says nothing of the code, and comes last.
 * @param {Item[]} samples */
export function byRoutine(samples) {
	/** @type {Map<string, Item[]>} */
	const groups = new Map();
	for (const sample of samples)
		groups.get(sample.name)?.push(sample) ?? groups.set(sample.name, [sample]);
	return [...groups.values()].sort((a, b) =>
		Number(a[0].name === OFF_CPU) - Number(b[0].name === OFF_CPU) || b.length - a.length);
}

/** One of those at the commonest site.
 * @param {Item[]} samples */
export function typicalSample(samples) {
	/** @type {Map<string, number>} */
	const counts = new Map();
	for (const { site } of samples)
		counts.set(site, (counts.get(site) ?? 0) + 1);
	return samples.reduce((a, b) => (counts.get(b.site) ?? 0) > (counts.get(a.site) ?? 0) ? b : a);
}

/** The thread's samples in all stretches that lie between the same two places as this one.
 * @param {Track} track @param {Item} stretch */
export function samplesOfLikeStretches(track, stretch) {
	const own = callsAround(track, stretch.start);
	return track.samples.filter(sample => callsAround(track, sample.start).every((call, side) =>
		call?.site === own[side]?.site && call?.shape.path === own[side]?.shape.path));
}

/** The computing that a sample stands for.
 * @param {Track} track @param {Item} sample */
export function reachOfSample(track, sample) {
	const { start, end } = stretchAt(track, sample.start) ?? sample;
	return { start: Math.max(start, sample.start - sample.time), end: Math.min(end, sample.start + sample.time) };
}
