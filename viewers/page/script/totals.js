// The window's profile and matrix: exact from events, and estimated from a summary's bins.
import { hasLane } from './slice.js';
import { timing, view } from './view.js';

/** @typedef {{name: string, state: number, time: number, calls: number}} ProfileRow */
/** @typedef {{groups: number, bytes: Float64Array, messages: Float64Array}} Matrix */

/** The window's part of a series, where a bin at its edge counts in proportion.
 * @param {Slice} slice @param {number[]} bins */
function windowSum(slice, bins) {
	const step = (slice.until - slice.from) / bins.length;
	const [left, right] = [view.from, view.until].map(time => (time - slice.from) / step);
	let sum = 0;
	for (let i = Math.floor(left); i < Math.min(right, bins.length); i++)
		sum += bins[i] * (Math.min(right, i + 1) - Math.max(left, i));
	return sum;
}

/** A window holds its start but not its end, unless that is the run's.
 * @param {number} time */
const isInWindow = time => time >= view.from && (time < view.until || view.until >= timing().end);

/** @param {Slice} slice */
const tracksInView = slice => [...slice.tracks].filter(([lane]) => hasLane(view, lane)).map(([, track]) => track);

/** @param {Track} track @param {Map<string, ProfileRow>} rows */
function addSpans(track, rows) {
	/** @type {Map<string, number>} how far each name has been counted: recursion counts once */
	const reached = new Map();
	for (const span of track.spans) {
		if (!isInWindow(span.start) && !(span.start < view.from && span.end > view.from))
			continue;
		const row = rows.get(span.name) ?? { name: span.name, state: span.state, time: 0, calls: 0 };
		const from = Math.max(span.start, reached.get(span.name) ?? view.from), until = Math.min(span.end, view.until);
		row.calls += span.calls;
		if (until > from) {
			row.time += (until - from) * span.time / (span.end - span.start);
			reached.set(span.name, until);
		}
		rows.set(span.name, row);
	}
}

/** The costliest first.
 * @param {Slice} slice @returns {ProfileRow[]} */
export function profileOf(slice) {
	/** @type {Map<string, ProfileRow>} */
	const rows = new Map();
	tracksInView(slice).forEach(track => addSpans(track, rows));
	const binned = slice.grid?.profile.map(([name, state, times, calls]) =>
		({ name: slice.words[name], state, time: windowSum(slice, times), calls: windowSum(slice, calls) }));
	return (binned ?? [...rows.values()]).filter(row => row.time > 0).sort((a, b) => b.time - a.time);
}

/** What the window's nodes send.
 * @param {Slice} slice @returns {Matrix} */
export function matrixOf(slice) {
	const { roster, perGroup, nodes } = timing(), groups = Math.ceil(roster.length / perGroup);
	const matrix = { groups, bytes: new Float64Array(groups * groups), messages: new Float64Array(groups * groups) };
	for (const [from, to, bytes, messages] of slice.grid?.matrix ?? []) {
		matrix.bytes[from * groups + to] = windowSum(slice, bytes);
		matrix.messages[from * groups + to] = windowSum(slice, messages);
	}
	const groupOf = new Map(slice.grid ? [] : roster.map((node, place) => [node, Math.floor(place / perGroup)]));
	/** @param {Item} event */
	const add = ({ kind, lane, start, peer, bytes }) => {
		if (kind !== 'send' || peer < 0 || !isInWindow(start))
			return;
		const cell = (groupOf.get(nodes[lane]) ?? 0) * groups + (groupOf.get(peer) ?? 0);
		matrix.bytes[cell] += Math.max(0, bytes);
		matrix.messages[cell]++;
	};
	for (const track of tracksInView(slice)) {
		track.calls.forEach(call => call.parts.forEach(add));
		track.moments.forEach(add);
	}
	return matrix;
}
