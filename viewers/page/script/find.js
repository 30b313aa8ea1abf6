// Finds calls, regions, marks and waits by a part of their name or site, whatever the case.
import { byId, inputById, setText } from './dom.js';
import { humanCount } from './format.js';
import { itemNamed, pointerTo } from './pick.js';
import { bestSlice, traceFolder, wantsDetail } from './run.js';
import { hasLane, touches } from './slice.js';
import { change, currentSlice, reveal, timing, view } from './view.js';

const WINDOW_PER_MATCH = 200; // a match that is gone to gets at least this part of the window

/** The summary's bin that the search has gone to, and whether it goes on there once the detail is loaded. */
let visited = { from: -1, until: -1, after: -1, descends: false };

function matcher() {
	const wanted = view.find.toLowerCase(), known = /** @type {Map<string, boolean>} */ (new Map());
	return (/** @type {string} */ text) => {
		if (!known.has(text))
			known.set(text, wanted !== '' && text.toLowerCase().includes(wanted));
		return known.get(text) === true;
	};
}

/** How to tell the matches in a slice: among its items, or by the bins of its summary that hold some.
 * @param {Slice} slice @returns {Search} */
export function searchIn(slice) {
	const matches = matcher(), series = slice.grid?.profile.filter(([name]) => matches(slice.words[name])) ?? [];
	const counts = series[0]?.[3].map((_, bin) => series.reduce((sum, each) => sum + each[3][bin], 0)) ?? [];
	/** @param {number} bin */
	const edge = bin => slice.from + bin * (slice.until - slice.from) / counts.length;
	return {
		isWanted: item => item.kind === 'wait' ? matches(item.attrs) : matches(item.name) || matches(item.site),
		bins: counts.map((count, bin) => ({ from: Math.floor(edge(bin)), until: Math.ceil(edge(bin + 1)), count }))
			.filter(({ count }) => count),
	};
}

/** In the window's lanes, in order of time.
 * @param {Slice} slice */
function matchesIn(slice) {
	const { isWanted } = searchIn(slice);
	return [...slice.tracks].filter(([lane]) => view.find && hasLane(view, lane))
		.flatMap(([, { spans, moments, waits }]) => [spans, moments, waits].flatMap(items => items.filter(isWanted)))
		.sort((a, b) => a.start - b.start || a.lane - b.lane);
}

/** @param {Item} item */
function goTo(item) {
	const length = item.time * WINDOW_PER_MATCH;
	if (length > 0 && length < view.until - view.from)
		change({ from: item.start - length / 2, until: item.start + length / 2 });
	change({ pick: pointerTo(item) });
	reveal(item.start, item.lane);
}

/** Goes to the first match from a moment on, or to the bin that holds it. False if there is none.
 * @param {number} after */
function seek(after) {
	for (let from = after, slice; from < timing().whole.until; from = slice.until) {
		slice = bestSlice(timing(), { ...view, from, until: from + 1 });
		const item = matchesIn(slice).find(each => each.start >= from);
		const bin = searchIn(slice).bins.find(each => each.until > from + 1);
		if (item)
			goTo(item);
		if (bin) {
			change({ from: Math.max(from, bin.from), until: bin.until, at: bin.from, pick: null });
			const descends = traceFolder !== '' && wantsDetail(timing(), view);
			visited = { from: view.from, until: view.until, after: Math.max(from, bin.from), descends };
		}
		if (item || bin)
			return true;
	}
	return false;
}

/** @param {number} after */
const seekAround = after => seek(after) || seek(timing().whole.from);

const isAtVisitedBin = () => view.from === visited.from && view.until === visited.until;

/** Backwards, it stays among the events at hand.
 * @param {1 | -1} direction */
function findNext(direction) {
	const slice = currentSlice(), all = matchesIn(slice), picked = itemNamed(slice, view.pick);
	const place = picked ? all.indexOf(picked) : -1;
	const neighbour = direction > 0 ? place >= 0 && all[place + 1] :
		(place >= 0 ? all[place - 1] : all.filter(item => item.start < view.at).at(-1)) ?? all.at(-1);
	if (neighbour)
		goTo(neighbour);
	else if (direction > 0)
		seekAround(place >= 0 ? all[place].start + 1 : isAtVisitedBin() ? view.until : view.at);
}

/** Called once the view has settled.
 * @param {Slice} slice */
export function showFound(slice) {
	const count = matchesIn(slice).filter(item => touches(item, view)).length;
	const binned = searchIn(slice).bins.filter(({ from, until }) => until > view.from && from < view.until)
		.reduce((sum, bin) => sum + bin.count, 0);
	setText('found', view.find && `${binned ? 'about ' : ''}${humanCount(count + binned)} in the window`);
	if (visited.descends && isAtVisitedBin() && !wantsDetail(timing(), view)) {
		visited.descends = false;
		seekAround(visited.after);
	}
}

export function startFind() {
	byId('find').addEventListener('input', () => change({ find: inputById('find').value }));
	byId('find').addEventListener('keydown', event => {
		if (event.key === 'Enter')
			findNext(event.shiftKey ? -1 : 1);
		if (event.key === 'Escape')
			byId('plot').focus();
	});
}
