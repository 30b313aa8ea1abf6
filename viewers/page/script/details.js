// Says what an item is: briefly beside the mouse, and with its source in the selection's panel.
import { OFF_CPU, byRoutine, callsAround, samplesOfLikeStretches } from './computing.js';
import { make } from './dom.js';
import { capitalized, humanBytes, humanCount, humanTime, plural, seconds, withoutNamespaces } from './format.js';
import { isFolded, laneAtY, timeAtX } from './geometry.js';
import { itemUnder } from './pick.js';
import { data } from './run.js';
import { attrsOf, cellAt, itemsWithin } from './slice.js';
import { UNFINISHED, looks } from './states.js';
import { entriesIn, scopeIn } from './totals.js';
import { laneName, lanesName, momentName, timing, view } from './view.js';

export const PARTS_MAX = 8;
const ROUTINES_MAX = 4;

/** @typedef {[string, Child]} Fact left out if it has no value */

/** @param {string} title @param {Fact[]} facts */
export function card(title, facts) {
	const lines = facts.flatMap(([key, value]) => value ? [make('dt', key), make('dd', value)] : []);
	return [make('b', ...title.split(/(?<=::)/).flatMap(part => [part, make('wbr')])), make('dl', ...lines)];
}

/** @param {Item} event */
function trafficOf(event) {
	const side = { send: 'to ', put: 'to ', acc: 'to ', coll: 'root ', call: '' }[event.kind] ?? 'from ';
	const { bytes, peer, tag, parts, shape: { comm } } = event;
	return [bytes >= 0 && humanBytes(bytes), peer >= 0 && `${side}${data.noun} ${peer}`,
		tag !== null && `tag ${tag}`, comm && !parts.length && `on ${comm}`,
		attrsOf(event).replace(/^unfinished=1,?/, '')].filter(Boolean).join(', ');
}

/** @param {Item} wait */
function waitName(wait) {
	return `${humanTime(wait.time)}${wait.other >= 0 ? ` for ${laneName(wait.other)}` : ''} (${wait.attrs})`;
}

/** @param {Item} message */
function describeMessage(message) {
	return card(`Message from ${laneName(message.lane)} to ${laneName(message.other)}`, [
		['size', message.bytes >= 0 && humanBytes(message.bytes)],
		['tag', message.tag !== null && String(message.tag)],
		['sent', `${seconds(message.start)} s, by ${message.name}`],
		['received', message.open ? 'not in this trace' :
			`${seconds(message.end)} s, after ${humanTime(message.time)}`],
		['site', message.site],
	]);
}

/** By routine. A stretch that has none borrows those of its like.
 * @param {Slice} slice @param {Item} item */
export function samplesOfItem(slice, item) {
	const track = slice.tracks.get(item.lane);
	const own = track && ['computing', 'region'].includes(item.kind) ?
		itemsWithin(track.samples, item.start, item.end) : [];
	const isBorrowed = !own.length && item.kind === 'computing';
	return { isBorrowed, routines: byRoutine(track && isBorrowed ? samplesOfLikeStretches(track, item) : own) };
}

/** @param {Slice} slice @param {Item} item @returns {Fact} */
function sampledFact(slice, item) {
	const { isBorrowed, routines } = samplesOfItem(slice, item);
	const lines = routines.slice(0, ROUTINES_MAX).map(samples =>
		make('div', withoutNamespaces(samples[0].name),
			!isBorrowed && make('span.faint', ' ', make('span.whole', plural(samples.length, 'sample')))));
	return [isBorrowed ? 'usually' : 'runs', lines.length > 0 &&
		make('div', ...lines, isBorrowed && make('div.faint', 'No sample fell here. These are from other turns.'))];
}

/** @param {Slice} slice @param {Item} stretch */
function describeComputing(slice, stretch) {
	const track = slice.tracks.get(stretch.lane), [before, after] = track ? callsAround(track, stretch.start) : [];
	/** @param {Item | undefined} call */
	const named = call => !!call && `${call.name}${call.site && ` at ${withoutNamespaces(call.site)}`}`;
	return card(`Computing on ${laneName(stretch.lane)}`, [
		sampledFact(slice, stretch),
		['lasts', `${before && after ? '' : 'at least '}${humanTime(stretch.time)}`],
		['after', named(before)],
		['before', named(after)],
	]);
}

/** @param {Slice} slice @param {Item} item */
function describeEvent(slice, item) {
	const isWait = item.kind === 'wait', waitsOfLane = item.kind === 'call' ? slice.tracks.get(item.lane)?.waits : [];
	const waits = isWait ? [item] : itemsWithin(waitsOfLane ?? [], item.start, item.end)
		.filter(wait => wait.end > item.start && wait.start < item.end);
	const isUnfinished = item.state === UNFINISHED, { asking } = item.shape;
	/** @type {Fact[]} */
	const lines = [...waits.map(wait => /** @type {Fact} */ (['waits', waitName(wait)])),
		...item.parts.map(part => /** @type {Fact} */ ([part.kind, trafficOf(part) || '-']))];
	return card(`${item.name || '-'} on ${laneName(item.lane)}${isUnfinished ? `, ${looks[UNFINISHED].label}` : ''}`, [
		['kind', item.kind !== 'call' && item.kind],
		['start', `${seconds(item.start)} s`],
		['lasts', !isWait && item.end > item.start &&
			`${item.open || isUnfinished ? 'at least ' : ''}${humanTime(item.time)}`],
		sampledFact(slice, item),
		...lines.slice(0, PARTS_MAX),
		['and', lines.length > PARTS_MAX && `${humanCount(lines.length - PARTS_MAX)} more`],
		['with', !isWait && trafficOf(item)],
		['site', item.site],
		['called at', asking !== item.site && asking],
	]);
}

/** @param {Slice} slice @param {Item} item */
export function describeItem(slice, item) {
	if (item.kind === 'message')
		return describeMessage(item);
	return item.kind === 'computing' ? describeComputing(slice, item) : describeEvent(slice, item);
}

/** The one with most samples in the ledger's bin and group at that place.
 * @param {Slice} slice @param {number} lane @param {number} time */
function busiestRoutine(slice, lane, time) {
	const from = Math.floor(Math.min(time, slice.until - 1));
	const place = { from, until: from + 1, row: timing().rowOfLane[lane], rows: 1 };
	const sampled = entriesIn(slice, scopeIn(slice, place))
		.filter(({ kind, name }) => kind === 'sample' && name !== OFF_CPU);
	return sampled.sort((a, b) => b.self - a.self)[0]?.name;
}

/** A cell's shares are rounded for drawing, so it gives only their order.
 * @param {Slice} slice @param {Grid} grid @param {number} lane @param {number} time */
export function describeCell(slice, grid, lane, time) {
	const cell = cellAt(slice, grid, lane, time), first = lane - (lane - slice.lane) % grid.perRow;
	const [most, ...others] = [...looks.keys()].filter(state => grid.planes[state][cell])
		.sort((a, b) => grid.planes[b][cell] - grid.planes[a][cell]).map(state => looks[state].label);
	const lanes = lanesName(first, Math.min(grid.perRow, slice.lane + slice.lanes - first));
	return card(`${capitalized(lanes)} around ${momentName(time)}`, [['mostly', most], ['also', others.join(', ')],
		['computes in', busiestRoutine(slice, lane, time)]]);
}

/** @param {Slice} slice @param {number} x @param {number} y */
export function describePoint(slice, x, y) {
	const lane = laneAtY(y), time = timeAtX(x);
	if (time < view.from || time > view.until || lane < 0)
		return [];
	const item = itemUnder(slice, x, y);
	if (item)
		return describeItem(slice, item);
	if (isFolded(lane))
		return [make('b', `The further threads of ${laneName(lane - 1)}`), make('div', 'A click unfolds them.')];
	return slice.grid ? describeCell(slice, slice.grid, lane, time) : [];
}
