// Decodes a slice, and looks things up in it.

export const COMPUTING = 0;
export const WAITING = 8;
export const STATES = 9;
export const FULL_SHARE = 63;

/** @type {never[]} shared by the items that have no values or parts */
const NOTHING = [];

/** @param {string} kind @param {number} lane @param {number} start @param {number} length @returns {Item} */
function makeItem(kind, lane, start, length) {
	return {
		kind, lane, start, end: start + length, time: length, calls: 1, state: COMPUTING, depth: 0, open: false,
		other: -1, peer: -1, bytes: -1, tag: null, name: '', comm: '', site: '', attrs: '', values: NOTHING,
		parts: NOTHING,
	};
}

/** The attributes as an event line has them.
 * @param {Item} item */
export function attrsOf(item) {
	return item.attrs.split('\u0001').map((text, i) => text + (item.values[i] ?? '')).join('');
}

/** @param {Item} call a line that may stand for many */
function unfold(call) {
	const pairs = new Map(attrsOf(call).split(',').map(pair => [pair.split('=')[0], Number(pair.split('=')[1])]));
	call.calls = Math.max(1, pairs.get('repeat') || 1);
	if (call.calls > 1)
		call.end = call.start + Math.max(call.time, pairs.get('over') || 0);
}

/** @param {number[]} row @param {number} lane @param {number} start @param {SliceData} data */
function decodeEvent(row, lane, start, { shapes = [], words }) {
	const [kind, state, depth, open, name, comm, site, attrs] = shapes[row[0]];
	const item = makeItem(kind, lane, start, row[2]);
	item.state = state;
	item.depth = depth;
	item.open = open === 1;
	item.name = words[name];
	item.comm = words[comm];
	item.site = words[site];
	item.attrs = words[attrs];
	if (row.length > 3)
		[, , , item.peer, item.bytes, item.tag, ...item.values] = row;
	if (kind === 'call' && item.attrs.includes('repeat='))
		unfold(item);
	return item;
}

/** @type {(a: Item, b: Item) => number} */
const byStart = (a, b) => a.start - b.start || a.depth - b.depth;

/** @param {NonNullable<SliceData['threads']>[0]} thread @param {SliceData} data */
function decodeTrack({ lane, start, end, rows }, data) {
	/** @type {Track} */
	const track = { start, end, spans: [], calls: [], regions: [], moments: [], waits: [] };
	let time = start;
	for (const row of rows) {
		const item = decodeEvent(row, lane, time += row[1], data);
		const call = track.calls.at(-1);
		if (item.kind === 'region') {
			track.spans.push(item);
			track.regions.push(item);
		} else if (item.kind === 'call' || item.kind === 'flush') {
			track.spans.push(item);
			if (!call || call.calls > 1 || item.start >= call.end)
				track.calls.push(item);
		} else if (call && call.name === item.name && item.start <= call.end) {
			call.parts = call.parts === NOTHING ? [] : call.parts;
			call.parts.push(item);
		} else {
			track.moments.push(item);
		}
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

/** @param {number[]} runs values, each perhaps followed by -n if it stands n times */
function expandRuns(runs) {
	/** @type {number[]} */
	const values = [];
	runs.forEach((value, i) => {
		for (let n = value < 0 ? -value - 1 : 1; n > 0; n--)
			values.push(value < 0 ? runs[i - 1] : value);
	});
	return values;
}

/** @param {string} text see SHARE_NONE in slice.c */
const decodePlane = text => new TextEncoder().encode(text.replaceAll('!', '\\')).map(code => code - 63);

/** @param {number[]} path for each column, the critical path's lane plus one @param {Frame} frame */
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

/** @param {Glossary} glossary */
export const sourcesOf = ({ words, sources }) => new Map(sources.map(excerpt => [words[excerpt.site], excerpt]));

/** @param {SliceData} data @returns {Slice} */
export function decodeSlice(data) {
	const { from, until, lane, lanes, words, grid, profile = [], matrix = [] } = data;
	const tracks = new Map(data.threads?.map(thread => [thread.lane, decodeTrack(thread, data)]));
	const waits = decodeMarks('wait', data.waits, words);
	for (const wait of waits)
		tracks.get(wait.lane)?.waits.push(wait);
	return {
		from, until, lane, lanes, words, tracks, waits,
		sources: sourcesOf(data),
		messages: decodeMarks('message', data.messages, words),
		legs: grid ? legsOfColumns(expandRuns(grid.path), data) : decodeMarks('leg', data.legs ?? [], words),
		grid: grid ? { ...grid, planes: grid.planes.map(decodePlane), queues: expandRuns(grid.queues), profile, matrix }
			: null,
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

/** @type {(item: Item, frame: Frame) => boolean} */
export const touches = (item, frame) =>
	Math.min(item.start, item.end) <= frame.until && Math.max(item.start, item.end) >= frame.from;
