// The fields that find a name or a site, and go to a node.
import { beginMove, move } from './address.js';
import { byId, inputById, onKeys, refill } from './dom.js';
import { humanCount, plural } from './format.js';
import { itemNamed, pointerTo } from './pick.js';
import { bestSlice, data, traceFolder, wantsDetail } from './run.js';
import { Search } from './search.js';
import { figure } from './tables.js';
import { entriesIn, holds, isWiderThanView, openAtEnd, tracksIn } from './totals.js';
import { change, currentSlice, reveal, timing, view } from './view.js';

const WINDOW_PER_MATCH = 200; // a match that is gone to gets at least this part of the window
const ROWS_AROUND_NODE = 8;

/** The summary's bin that the search has gone to, and whether it goes on there once the detail is loaded. */
let visited = { from: -1, until: -1, after: -1, descends: false };

/** In the window's rows, in order of time.
 * @param {Slice} slice */
function matchesIn(slice) {
	const search = new Search(view.find, slice);
	return tracksIn(slice, view).flatMap(track => search.itemsOn(track))
		.sort((a, b) => a.start - b.start || a.lane - b.lane);
}

/** @param {Item} item */
function goToMatch(item) {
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
		const bin = new Search(view.find, slice).binsIn(view).find(each => each.end > from + 1);
		if (item)
			goToMatch(item);
		if (bin) {
			change({ from: Math.max(from, bin.start), until: bin.end, at: bin.start, pick: null });
			const descends = traceFolder !== '' && wantsDetail(timing(), view);
			visited = { from: view.from, until: view.until, after: Math.max(from, bin.start), descends };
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
	beginMove();
	if (neighbour)
		goToMatch(neighbour);
	else if (direction > 0)
		seekAround(place >= 0 ? all[place].start + 1 : isAtVisitedBin() ? view.until : view.at);
}

/** For a text that names no call, region or mark.
 * @param {Slice} slice @param {Entry[]} entries that it names */
function describeOthers(slice, entries) {
	if (slice.ledger)
		return entries.length ? 'sampled in the window' : 'the summary has no such call here';
	const items = matchesIn(slice).filter(({ start }) => holds(openAtEnd(view), start));
	const kind = ['sample', 'wait'].find(wanted => items.some(item => item.kind === wanted));
	if (kind)
		return `${plural(items.filter(item => item.kind === kind).length, kind)} in the window`;
	return items.length ? 'calls from there lie in the window' : '0 in the window';
}

/** Calls are counted as the profile counts them.
 * @param {Slice} slice @param {Scope} scope @returns {Child[]} */
function describeFound(slice, scope) {
	const search = new Search(view.find, slice);
	const entries = search.isActive ? entriesIn(slice, scope).filter(search.names, search) : [];
	const count = entries.reduce((sum, { calls }) => sum + calls, 0);
	if (!search.isActive || (slice.ledger && slice.lacksProfile) || entries.some(({ isDoubtful }) => isDoubtful))
		return [];
	if (!count)
		return [describeOthers(slice, entries)];
	return [figure(count, humanCount(count)), isWiderThanView(scope) ? ' in the wider window below' : ' in the window'];
}

/** Called once the view has settled.
 * @param {Slice} slice @param {Scope} scope */
export function showFound(slice, scope) {
	refill('found', describeFound(slice, scope));
	if (visited.descends && isAtVisitedBin() && !wantsDetail(timing(), view)) {
		visited.descends = false;
		seekAround(visited.after);
	}
}

/** The lane of the node whose number has been typed, or none. */
export function typedLanes() {
	const { nodes, firstLanes } = timing(), typed = inputById('goto').value.trim();
	const row = /^\d+$/.test(typed) ? nodes.indexOf(Number(typed)) : -1;
	return row < 0 ? [] : [firstLanes[row]];
}

function goToNode() {
	const field = inputById('goto'), [lane] = typedLanes(), rows = Math.min(view.rows, ROWS_AROUND_NODE);
	field.setCustomValidity(lane === undefined ? `This page has no ${data.noun} ${field.value}.` : '');
	if (field.reportValidity())
		move({ row: timing().rowOfLane[lane] - Math.floor(rows / 2), rows });
}

export function startFind() {
	byId('find').addEventListener('input', () => change({ find: inputById('find').value }));
	byId('find').addEventListener('keydown', event => event.key === 'Enter' && findNext(event.shiftKey ? -1 : 1));
	onKeys('find', { Escape: () => byId('plot').focus() });
	inputById('goto').placeholder = `Go to ${data.noun}`;
	byId('goto').setAttribute('aria-label', `Go to a ${data.noun} by its number`);
	byId('goto').addEventListener('input', () => inputById('goto').setCustomValidity(''));
	onKeys('goto', { Enter: goToNode, Escape: () => byId('plot').focus() });
}
