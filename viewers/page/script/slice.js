// Decodes a slice, and looks things up in it.
import { COMPUTING, UNFINISHED, decodeGrid, expandRuns } from './states.js';

/** See shapes.h. */
const [OPEN, RECURSIVE, COUNTED, HIDDEN] = [1, 2, 4, 8];

/** @type {never[]} shared by the items that have no values or parts */
const NOTHING = [];

/** @type {Shape} of what is no event */
const NO_SHAPE = {
	kind: '', state: COMPUTING, depth: 0, open: false, recursive: false, hidden: false, path: null, name: '', comm: '',
	site: '', asking: '', attrs: '', outer: '', routines: NOTHING,
};

/** @param {string} kind @param {number} lane @param {number} start @param {number} length @returns {Item} */
export function makeItem(kind, lane, start, length, shape = NO_SHAPE) {
	const { state, depth, open, name, site, attrs } = shape;
	return {
		kind, lane, start, end: start + length, time: length, calls: 1, shape, state, depth, open, name, site, attrs,
		other: -1, peer: -1, bytes: -1, tag: null, values: NOTHING, parts: NOTHING,
	};
}

/** The attributes as an event line has them.
 * @param {Item} item */
export function attrsOf(item) {
	return item.attrs.split('\u0001').map((text, i) => text + (item.values[i] ?? '')).join('');
}

/** 0 if it has none.
 * @param {Item} item @param {string} key */
export function attrNumber(item, key) {
	const pair = item.attrs.includes(key) && attrsOf(item).split(',').find(each => each.startsWith(`${key}=`));
	return pair && Number(pair.slice(key.length + 1)) || 0;
}

/** @param {SliceData} data @returns {Shape[]} */
function decodeShapes({ shapes = [], frames = [], words }) {
	/** @type {(StackFrame | null)[]} */
	const paths = [null];
	for (const [caller, routine, site] of frames)
		paths.push({ caller: paths[caller], routine: words[routine], site: words[site] });
	return shapes.map(([kind, state, depth, flags, path, ...texts]) => {
		const [name, comm, site, asking, attrs, outer, ...routines] = texts.map(number => words[number]);
		return {
			kind, state, depth, path: paths[path], name, comm, site, asking, attrs, outer,
			open: !!(flags & OPEN), recursive: !!(flags & RECURSIVE), hidden: !!(flags & HIDDEN),
			routines: flags & COUNTED ? routines : NOTHING,
		};
	});
}

/** @param {number[]} row @param {number} lane @param {number} start @param {Shape} shape */
function decodeEvent(row, lane, start, shape) {
	const item = makeItem(shape.kind, lane, start, row[2], shape);
	if (row.length > 3)
		[, , , item.peer, item.bytes, item.tag, ...item.values] = row;
	item.calls = Math.max(1, attrNumber(item, 'repeat'));
	if (item.kind === 'sample')
		item.end = start;
	if (item.kind === 'call' && item.calls > 1)
		item.end = start + Math.max(item.time, attrNumber(item, 'over'));
	if (item.kind === 'call' && attrNumber(item, 'unfinished'))
		item.state = UNFINISHED;
	return item;
}

/** @type {(a: Item, b: Item) => number} */
const byStart = (a, b) => a.start - b.start || a.depth - b.depth;

/** @param {Track} track @param {Item} item */
function fileSpan(track, item) {
	const call = track.calls.at(-1);
	track.spans.push(item);
	if (item.kind === 'region')
		track.regions.push(item);
	else if (!call || call.calls > 1 || item.start >= call.end)
		track.calls.push(item);
	if (item.state === UNFINISHED)
		track.unfinished ??= item;
}

/** @param {Track} track @param {Item} item */
function fileMoment(track, item) {
	const call = track.calls.at(-1);
	if (track.further)
		track.further.instants.push(item.start);
	if (item.kind === 'send')
		track.sends.push(item);
	if (item.shape.hidden)
		return;
	if (item.kind === 'sample') {
		track.samples.push(item);
	} else if (call && call.name === item.name && item.start <= call.end) {
		call.parts = call.parts === NOTHING ? [] : call.parts;
		call.parts.push(item);
	} else {
		track.moments.push(item);
	}
}

/** @param {ThreadData} thread @param {Shape[]} shapes */
function decodeTrack({ lane, start, end, last = end, definitions, defined = 0, rows }, shapes) {
	/** @type {Track} */
	const track = {
		lane, start, end, last, further: definitions ? { defined, instants: [...definitions] } : null,
		spans: [], calls: [], regions: [], moments: [], samples: [], sends: [], waits: [], unfinished: null,
	};
	let time = start;
	for (const row of rows) {
		const item = decodeEvent(row, lane, time += row[1], shapes[row[0]]);
		(item.kind === 'call' || item.kind === 'region' || item.kind === 'flush' ? fileSpan : fileMoment)(track, item);
	}
	track.spans.sort(byStart);
	track.regions.sort(byStart);
	return track;
}

/** @param {string} kind @param {number[][]} rows @param {string[]} words */
function decodeMarks(kind, rows, words) {
	let start = 0;
	return rows.map(row => {
		const item = makeItem(kind, row[0], start += row[1], row[2]);
		if (kind !== 'leg')
			[item.other, item.name, item.site] = [row[3], words[row[4]], words[row[5]]];
		if (kind === 'wait')
			[item.attrs, item.state] = [words[row[6]], row[7]];
		if (kind === 'message')
			[item.open, item.bytes, item.tag] = [row[6] === 1, row[7], row[8] ?? null];
		return item;
	}).sort(byStart);
}

/** @param {Float64Array} path for each column, the critical path's lane plus one @param {Period} period */
function legsOfColumns(path, { from, until }) {
	/** @type {Item[]} */
	const legs = [];
	const step = (until - from) / path.length;
	path.forEach((lane, column) => {
		if (lane && lane === path[column - 1])
			legs[legs.length - 1].end += step;
		else if (lane)
			legs.push(makeItem('leg', lane - 1, from + column * step, step));
	});
	return legs;
}

/** @param {LedgerData} ledger @param {string[]} words @returns {Ledger} */
function decodeLedger({ perGroup, edges, accounts }, words) {
	return {
		perGroup, edges,
		accounts: accounts.map(([kind, group, state, name, site, asking, from, to, ...figures]) => {
			const [counts, carried, times, inner, doubts] = figures.map(runs => expandRuns(runs, edges.length - 1));
			return {
				kind, group, state, name: words[name], site: words[site], asking: words[asking], from, to,
				counts, carried, times, inner, doubts,
			};
		}),
	};
}

/** @param {SliceData} data @returns {Slice} */
export function decodeSlice(data) {
	const { from, until, lane, lanes, words, grid, ledger, path = [] } = data, shapes = decodeShapes(data);
	const tracks = new Map(data.threads?.map(thread => [thread.lane, decodeTrack(thread, shapes)]));
	const waits = decodeMarks('wait', data.waits, words);
	for (const wait of waits) {
		const track = tracks.get(wait.lane);
		if (track && wait.start < (track.unfinished?.start ?? Infinity))
			track.waits.push(wait);
	}
	return {
		from, until, lane, lanes, words, tracks, waits, lacksProfile: data.lacksProfile === 1,
		messages: decodeMarks('message', data.messages, words),
		legs: grid ? legsOfColumns(expandRuns(path, grid.columns), data) : decodeMarks('leg', data.legs ?? [], words),
		grid: grid ? decodeGrid(grid) : null,
		ledger: ledger ? decodeLedger(ledger, words) : null,
	};
}

/** The place of the first item that starts after `time`.
 * @param {Item[]} items @param {number} time */
export function placeAfter(items, time) {
	let low = 0;
	for (let high = items.length; low < high;) {
		const middle = (low + high) >> 1;
		if (items[middle].start <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/** Those that touch a window, of items that do not overlap.
 * @param {Item[]} items @param {number} from @param {number} until */
export function itemsWithin(items, from, until) {
	let first = placeAfter(items, from);
	while (first > 0 && items[first - 1].end >= from)
		first--;
	return items.slice(first, placeAfter(items, until));
}

/** The one that runs at a moment, of items that do not overlap.
 * @param {Item[]} items @param {number} time */
export function itemAt(items, time) {
	const item = items[placeAfter(items, time) - 1];
	return item && time < item.end ? item : undefined;
}

/** A summary's cell at a lane and a moment.
 * @param {Slice} slice @param {Grid} grid @param {number} lane @param {number} time */
export function cellAt(slice, grid, lane, time) {
	const column = Math.floor((time - slice.from) / (slice.until - slice.from) * grid.columns);
	return Math.floor((lane - slice.lane) / grid.perRow) * grid.columns + Math.min(column, grid.columns - 1);
}

/** @type {(frame: Frame, lane: number) => boolean} */
export const hasLane = (frame, lane) => lane >= frame.lane && lane < frame.lane + frame.lanes;

/** @type {(item: Item, frame: Period) => boolean} */
export const touches = (item, frame) =>
	Math.min(item.start, item.end) <= frame.until && Math.max(item.start, item.end) >= frame.from;
