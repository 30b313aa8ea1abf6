// The run's data: what the page holds, and the finer slices that it loads from the mount.
import { byId } from './dom.js';
import { decodeSlice } from './slice.js';

const SLICES_KEPT = 8;

/** @type {PageData} */
export const data = JSON.parse(byId('data').textContent ?? '');

/** @type {(first: number, count: number) => number[]} */
const countFrom = (first, count) => Array.from({ length: count }, (_, i) => first + i);

/** @type {Timing[]} */
const timings = [];

/** Decoded when first asked for.
 * @param {number} index */
export function timingAt(index) {
	const { name, folder, lanes, roster, perGroup, slice } = data.timings[index];
	return timings[index] ??= {
		name, folder, perGroup, events: slice.events, end: slice.end, whole: decodeSlice(slice), loaded: [],
		nodes: lanes.flatMap(([first, count, ...threads]) =>
			countFrom(first, count).flatMap(node => threads.map(() => node))),
		threads: lanes.flatMap(([first, count, ...threads]) => countFrom(first, count).flatMap(() => threads)),
		roster: roster.flatMap(([first, count]) => countFrom(first, count)),
	};
}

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

/** @param {Slice} slice the area of one of its cells; 0 if it has every event */
const coarseness = ({ grid, from, until, lanes }) => grid ? (until - from) * lanes : 0;

/** The finest slice at hand that covers a frame.
 * @param {Timing} timing @param {Frame} frame */
export function bestSlice(timing, frame) {
	return timing.loaded.reduce(
		(best, slice) => covers(slice, frame) && coarseness(slice) < coarseness(best) ? slice : best, timing.whole);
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
	return coarseness(bestSlice(timing, frame)) > 0 && !timing.loaded.concat(timing.whole).some(slice =>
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
		if (arrived)
			timing.loaded = [decodeSlice(slice), ...timing.loaded.slice(0, SLICES_KEPT - 1)];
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
