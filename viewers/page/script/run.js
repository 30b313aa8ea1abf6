// The run's data: what the page holds, and the finer slices that it loads from the mount.
import { decodeSlice } from './slice.js';
import { addSources } from './source.js';
import { given } from './states.js';

const SLICES_KEPT = 8;

export const data = /** @type {PageData} */ (given);

addSources([...data.sources, ...data.report.sources]);

/** @type {(first: number, count: number) => number[]} */
const countFrom = (first, count) => Array.from({ length: count }, (_, i) => first + i);

/** @type {WeakMap<SliceData, Slice>} */
const decodedSlices = new WeakMap();

/** @param {SliceData} slice */
function decoded(slice) {
	const result = decodedSlices.get(slice) ?? decodeSlice(slice);
	decodedSlices.set(slice, result);
	return result;
}

/** @param {TimingData} timing @returns {Timing} */
function decodeTiming({ name, folder, lanes, roster, perGroup, profile, slice, closeups = [] }) {
	const nodes = lanes.flatMap(([first, count]) => countFrom(first, count));
	const threadsOfRows = lanes.flatMap(([, count, ...threads]) => Array.from({ length: count }, () => threads));
	const firstLanes = [0];
	threadsOfRows.forEach((threads, row) => firstLanes.push(firstLanes[row] + threads.length));
	return {
		name, folder, perGroup, profile, closeups, nodes, firstLanes,
		events: slice.events, end: slice.end, whole: decoded(slice),
		held: [slice, ...closeups.flatMap(({ slices }) => slices)], loaded: [],
		rowOfLane: threadsOfRows.flatMap((threads, row) => threads.map(() => row)),
		threads: threadsOfRows.flat(),
		roster: roster.flatMap(([first, count]) => countFrom(first, count)),
	};
}

/** @type {Timing[]} */
const timings = [];

/** Decoded when first asked for.
 * @param {number} index */
export const timingAt = index => timings[index] ??= decodeTiming(data.timings[index]);

function findTraceFolder() {
	const path = location.pathname.replace(/(%[0-9a-f]{2})+/gi, escapes =>
		new TextDecoder().decode(Uint8Array.from(escapes.split('%').slice(1), hex => parseInt(hex, 16))));
	const own = `${data.view}view/index.html`;
	return path.endsWith(`/${own}`) ? path.slice(0, -own.length) : '';
}

/** Where the trace is mounted, or "" if this page has been copied out. */
export let traceFolder = findTraceFolder();

/** @type {(outer: Frame, inner: Frame) => boolean} */
const covers = (outer, inner) => outer.from <= inner.from && outer.until >= inner.until &&
	outer.lane <= inner.lane && outer.lane + outer.lanes >= inner.lane + inner.lanes;

/** @param {Slice | SliceData} slice the area of one of its cells; 0 if it has every event */
const coarseness = ({ grid, from, until, lanes }) => grid ? (until - from) * lanes : 0;

/** The finest slice at hand that covers a frame.
 * @param {Timing} timing @param {Frame} frame */
export function bestSlice(timing, frame) {
	return decoded(timing.held.concat(timing.loaded).reduce(
		(best, slice) => covers(slice, frame) && coarseness(slice) < coarseness(best) ? slice : best));
}

/** The frame to load for a view: up to twice as long, on round times, so that small moves need nothing new.
 * @param {Timing} timing @param {Frame} frame @returns {Frame} */
function frameAround({ whole }, { from, until, lane, lanes }) {
	const step = 2 ** Math.max(0, Math.floor(Math.log2((until - from) / 4)));
	return {
		from: Math.max(whole.from, (Math.floor(from / step) - 1) * step),
		until: Math.min(whole.until, (Math.ceil(until / step) + 1) * step),
		lane, lanes,
	};
}

/** Whether a finer slice would show more.
 * @param {Timing} timing @param {Frame} frame */
export function wantsDetail(timing, frame) {
	return coarseness(bestSlice(timing, frame)) > 0 && !timing.loaded.concat(timing.held[0]).some(slice =>
		covers(slice, frame) && slice.lanes === frame.lanes &&
		slice.until - slice.from <= 2.5 * (frame.until - frame.from));
}

let loading = false;

/** Loads one slice at a time, since the mount works on each until it is done. A failure shows that this is no mount, or
 * no longer that of this trace. That of a running job has more by now.
 * @param {Timing} timing @param {Frame} frame @param {() => void} done */
export function loadDetail(timing, frame, done) {
	if (loading || !traceFolder || !wantsDetail(timing, frame))
		return;
	const { from, until, lane, lanes } = frameAround(timing, frame);
	const script = document.createElement('script');
	let arrived = false;
	window.aimsDetail = slice => {
		arrived = (data.running || slice.events === timing.events && slice.end === timing.end) && covers(slice, frame);
		if (!arrived)
			return;
		timing.loaded = [slice, ...timing.loaded.slice(0, SLICES_KEPT - 1)];
		addSources(slice.sources ?? []);
	};
	script.onload = script.onerror = () => {
		script.remove();
		loading = false;
		traceFolder = arrived ? traceFolder : '';
		done();
	};
	script.src = `../${timing.folder}view/detail/${BigInt(from)}-${BigInt(until)}-${lane}-${lanes}.js`;
	loading = true;
	document.body.append(script);
}
