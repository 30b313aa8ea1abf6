// The sums of a part of the run, exactly as the files under time/ and only/ have them: from events for any part, and
// from a summary's ledger for whole bins and groups. ledger_fill.c counts in the same way.
import { attrNumber } from './slice.js';
import { timing, view } from './view.js';

/** The least part around another for which the slice has exact sums.
 * @param {Slice} slice @param {Scope} wanted @returns {Scope} */
export function scopeIn({ ledger, lane, lanes }, { from, until, row, rows }) {
	if (!ledger)
		return { from, until, row, rows };
	const { edges, perGroup } = ledger, top = timing().rowOfLane[lane], bottom = timing().rowOfLane[lane + lanes - 1];
	const first = row - (row - top) % perGroup;
	return {
		from: Math.max(...edges.filter(edge => edge <= from)),
		until: Math.min(...edges.filter(edge => edge >= until)),
		row: first,
		rows: Math.min(bottom + 1 - first, Math.ceil((row + rows - first) / perGroup) * perGroup),
	};
}

/** @param {Scope} scope */
export const isWiderThanView = ({ from, until, rows }) => until - from > view.until - view.from || rows > view.rows;

/** @param {Scope} scope */
export function isWholeRun({ from, until, rows }) {
	const { whole, nodes } = timing();
	return from <= whole.from && until >= whole.until && rows === nodes.length;
}

/** @param {Slice} slice @param {Scope} scope */
export function accountsIn({ ledger, lane }, { row, rows }) {
	const top = timing().rowOfLane[lane];
	return (ledger?.accounts ?? []).filter(({ group }) => {
		const first = top + group * (ledger?.perGroup ?? 0);
		return first < row + rows && first + (ledger?.perGroup ?? 0) > row;
	});
}

/** @param {Slice} slice @param {Scope} scope */
export function tracksIn({ tracks }, { row, rows }) {
	const { firstLanes } = timing();
	return [...tracks.values()].filter(({ lane }) => lane >= firstLanes[row] && lane < firstLanes[row + rows]);
}

/** A window holds its start but not its end, unless that is the run's.
 * @param {Period} period @returns {Period} */
export const openAtEnd = ({ from, until }) => ({ from, until: until < timing().whole.until ? until : Infinity });

/** @type {(period: Period, time: number) => boolean} */
export const holds = ({ from, until }, time) => time >= from && time < until;

/** A folded line counts as if its calls lay end to end.
 * @param {Item} span */
const countedEnd = span => span.start + span.time;

/** A region is in a window that starts as it ends, since its `leave` is.
 * @param {Period} period @param {Item} span */
function holdsSpan(period, span) {
	const end = countedEnd(span);
	return span.start >= period.from ? span.start < period.until :
		end > period.from || (end === period.from && span.kind === 'region');
}

/** @param {Period} period @param {Item} span */
const overlapOf = ({ from, until }, span) => Math.min(countedEnd(span), until) - Math.max(span.start, from);

/** @param {Period} period @param {Item} span */
function callsWithin(period, span) {
	if (span.calls === 1 || span.kind === 'region' || overlapOf(period, span) === span.time)
		return span.calls;
	/** @param {number} time */
	const callsUntil = time => Number(BigInt(span.calls) * BigInt(time - span.start) / BigInt(span.time));
	const from = Math.max(span.start, period.from);
	return Math.max(1, callsUntil(from + overlapOf(period, span)) - callsUntil(from));
}

/** @param {Track[]} tracks @param {Period} period */
function sumsByShape(tracks, period) {
	/** @type {Map<Shape, {calls: number, time: number}>} */
	const sums = new Map();
	/** @type {(item: Item, calls: number, time: number) => void} */
	const add = ({ shape }, calls, time) => {
		const sum = sums.get(shape) ?? { calls: 0, time: 0 };
		sum.calls += calls;
		sum.time += time;
		sums.set(shape, sum);
	};
	for (const { spans, samples, moments } of tracks) {
		for (const span of spans)
			if (span.kind !== 'flush' && holdsSpan(period, span))
				add(span, callsWithin(period, span), overlapOf(period, span));
		for (const sample of samples.filter(({ start }) => holds(period, start)))
			add(sample, 0, sample.time);
		for (const moment of moments.filter(({ start }) => holds(period, start)))
			add(moment, moment.kind === 'count' ? Math.max(0, attrNumber(moment, 'skipped')) : 1, 0);
	}
	return sums;
}

/** @param {Shape} shape @param {number} calls @param {number} time @returns {Entry[]} */
function entriesOfShape({ kind, state, depth, recursive, name, site, asking, outer, routines }, calls, time) {
	const own = { kind, state, name, site, asking, calls, time: recursive ? 0 : time, self: time, isDoubtful: false };
	const unplaced = { ...own, site: '', asking: '', calls: 0 };
	if (kind === 'sample')
		return routines.map((routine, i) => ({ ...unplaced, name: routine, self: i ? 0 : time }));
	if (kind === 'count')
		return [{ ...own, kind: 'region' }];
	return depth ? [own, { ...unplaced, kind: 'inner', name: outer, time: 0, self: -time }] : [own];
}

/** @param {Ledger} ledger @param {Scope} scope the first bin, and the one after the last */
const binsOf = ({ edges }, { from, until }) => [edges.indexOf(from), edges.indexOf(until)];

/** @type {(figures: Float64Array, bins: number[]) => number} */
const sumOver = (figures, [first, end]) => figures.subarray(first, end).reduce((a, b) => a + b, 0);

/** @param {Account} account @param {number[]} bins @returns {Entry} */
function entryOfAccount({ kind, state, name, site, asking, counts, carried, times, inner, doubts }, bins) {
	const time = sumOver(times, bins);
	return {
		kind, state, name, site, asking, time, self: time - sumOver(inner, bins),
		calls: carried[bins[0]] + sumOver(counts, bins), isDoubtful: doubts[bins[1] - 1] !== 0,
	};
}

/** @param {Slice} slice @param {Scope} scope */
export function entriesIn(slice, scope) {
	const { ledger } = slice;
	const entries = ledger ? accountsIn(slice, scope).map(account => entryOfAccount(account, binsOf(ledger, scope))) :
		[...sumsByShape(tracksIn(slice, scope), openAtEnd(scope))]
			.flatMap(([shape, { calls, time }]) => entriesOfShape(shape, calls, time));
	return entries.filter(({ calls, time, self }) => calls || time || self);
}

/** A node's first thread lives to the window's end if the node does; any other from its first line to its last.
 * @param {Track} track @param {Period} period */
function lifeWithin({ start, end, last, further, spans }, period) {
	const { from, until } = period;
	if (!further)
		return Math.max(0, (end >= until ? until : last) - Math.max(from, start));
	const times = [further.defined < from ? [from] : [], further.instants.filter(time => holds(period, time)),
		spans.flatMap(span => holdsSpan(period, span) ? [span.start, countedEnd(span)] : [])].flat();
	const [earliest, latest] = [Math.min, Math.max].map(pick => times.reduce((a, b) => pick(a, b), times[0] ?? from));
	return Math.min(latest, until) - Math.max(earliest, from);
}

/** Of all threads together; 0 if it is not known. A ledger cannot add up that of further threads.
 * @param {Slice} slice @param {Scope} scope @param {Entry[]} entries */
function lifeIn(slice, scope, entries) {
	const { firstLanes } = timing();
	if (!slice.ledger)
		return tracksIn(slice, scope).reduce((sum, track) => sum + lifeWithin(track, openAtEnd(scope)), 0);
	return firstLanes[scope.row + scope.rows] - firstLanes[scope.row] > scope.rows ? 0 :
		entries.reduce((sum, { kind, time }) => sum + (kind === 'life' ? time : 0), 0);
}

/** @param {Entry[]} entries @returns {ProfileRow[]} */
function rowsByName(entries) {
	/** @type {Map<string, ProfileRow & {isTimed: boolean, isDoubtful: boolean}>} */
	const rows = new Map();
	for (const { kind, name, state, calls, time, self, isDoubtful } of entries) {
		const row = rows.get(name) ?? { name, state: 0, calls: 0, time: 0, self: 0, isTimed: false, isDoubtful };
		row.state ||= kind === 'call' ? state : 0;
		row.isTimed ||= kind !== 'sample';
		row.isDoubtful ||= isDoubtful;
		row.calls += calls;
		row.time += time;
		row.self += self;
		rows.set(name, row);
	}
	return [...rows.values()].map(row => ({ ...row, calls: row.isTimed && !row.isDoubtful ? row.calls : -1 }))
		.sort((a, b) => b.self - a.self || b.time - a.time || (a.name < b.name ? -1 : 1));
}

/** Null if the slice cannot tell it.
 * @param {Slice} slice @param {Scope} scope @returns {Profile | null} */
export function profileIn(slice, scope) {
	if (isWholeRun(scope))
		return timing().profile;
	if (slice.lacksProfile)
		return null;
	const entries = entriesIn(slice, scope);
	const rows = rowsByName(entries.filter(({ kind }) => ['call', 'region', 'sample', 'inner'].includes(kind)));
	return { rows, more: 0, life: lifeIn(slice, scope, entries) };
}

/** What the scope's nodes send.
 * @param {Slice} slice @param {Scope} scope @returns {Matrix} */
export function matrixIn(slice, scope) {
	const { roster, perGroup, nodes, rowOfLane } = timing(), groups = Math.ceil(roster.length / perGroup);
	const matrix = { groups, bytes: new Float64Array(groups * groups), messages: new Float64Array(groups * groups) };
	/** @type {(from: number, to: number, messages: number, bytes: number) => void} */
	const add = (from, to, messages, bytes) => {
		matrix.messages[from * groups + to] += messages;
		matrix.bytes[from * groups + to] += bytes;
	};
	const { ledger } = slice, period = openAtEnd(scope), bins = ledger ? binsOf(ledger, scope) : [];
	for (const { from, to, counts, times } of accountsIn(slice, scope).filter(({ kind }) => kind === 'send'))
		add(from, to, sumOver(counts, bins), sumOver(times, bins));
	const groupOf = new Map(ledger ? [] : roster.map((node, place) => [node, Math.floor(place / perGroup)]));
	for (const { lane, sends } of tracksIn(slice, scope))
		for (const { start, peer, calls, bytes } of sends)
			if (peer >= 0 && holds(period, start))
				add(groupOf.get(nodes[rowOfLane[lane]]) ?? 0, groupOf.get(peer) ?? 0, calls, Math.max(0, bytes));
	return matrix;
}
