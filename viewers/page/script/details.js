// Says what an item is: briefly beside the mouse, and with its source in the selection's panel.
import { lanesPerRow } from './bands.js';
import { button, byId, make } from './dom.js';
import { humanBytes, humanCount, humanShare, humanTime, seconds } from './format.js';
import { laneAtY, timeAtX } from './geometry.js';
import { follow, itemUnder, leadsOf } from './pick.js';
import { data } from './run.js';
import { FULL_SHARE, attrsOf, cellAt, hasLane, itemsWithin, sourcesOf } from './slice.js';
import { laneName, lanesName, momentName, view } from './view.js';

const PARTS_MAX = 8;

/** @typedef {[string, string | false]} Fact left out if it has no value */

/** @param {string} title @param {Fact[]} facts */
function card(title, facts) {
	const lines = facts.flatMap(([key, value]) => value ? [make('dt', key), make('dd', value)] : []);
	return [make('b', title), make('dl', ...lines)];
}

/** @param {Item} event */
function trafficOf(event) {
	const side = { send: 'to', put: 'to', acc: 'to', coll: 'root' }[event.kind] ?? 'from';
	return [event.bytes >= 0 && humanBytes(event.bytes), event.peer >= 0 && `${side} node ${event.peer}`,
		event.tag !== null && `tag ${event.tag}`, event.comm && `on ${event.comm}`, attrsOf(event)]
		.filter(Boolean).join(', ');
}

/** @param {Item} wait */
function waitName(wait) {
	return `${humanTime(wait.time)}${wait.other >= 0 ? ` for node ${laneName(wait.other)}` : ''} (${wait.attrs})`;
}

/** @param {Item} message */
function describeMessage(message) {
	return card(`Message from node ${laneName(message.lane)} to node ${laneName(message.other)}`, [
		['size', message.bytes >= 0 && humanBytes(message.bytes)],
		['tag', message.tag !== null && String(message.tag)],
		['sent', `${seconds(message.start)} s, by ${message.name}`],
		['received', message.open ? 'never' : `${seconds(message.end)} s, after ${humanTime(message.time)}`],
		['site', message.site],
	]);
}

/** @param {Slice} slice @param {Item} item */
function describeItem(slice, item) {
	if (item.kind === 'message')
		return describeMessage(item);
	const isWait = item.kind === 'wait', waitsOfLane = item.kind === 'call' ? slice.tracks.get(item.lane)?.waits : [];
	const waits = isWait ? [item] : itemsWithin(waitsOfLane ?? [], item.start, item.end)
		.filter(wait => wait.end > item.start && wait.start < item.end);
	/** @type {Fact[]} */
	const lines = [...waits.map(wait => /** @type {Fact} */ (['waits', waitName(wait)])),
		...item.parts.map(part => /** @type {Fact} */ ([part.kind, trafficOf(part) || '-']))];
	return card(`${item.name || '-'} on node ${laneName(item.lane)}`, [
		['kind', item.kind !== 'call' && item.kind],
		['start', `${seconds(item.start)} s`],
		['lasts', !isWait && item.time > 0 && `${item.open ? 'at least ' : ''}${humanTime(item.time)}`],
		...lines.slice(0, PARTS_MAX),
		['and', lines.length > PARTS_MAX && `${humanCount(lines.length - PARTS_MAX)} more`],
		['with', !isWait && trafficOf(item.parts.length ? { ...item, comm: '' } : item)],
		['site', item.site],
	]);
}

/** @param {Slice} slice @param {Grid} grid @param {number} lane @param {number} time */
function describeBin(slice, grid, lane, time) {
	const cell = cellAt(slice, grid, lane, time), first = lane - (lane - slice.lane) % lanesPerRow(slice);
	return card(`${lanesName(first, Math.min(grid.perRow, slice.lane + slice.lanes - first))} at ${momentName(time)}`, [
		['over', humanTime((slice.until - slice.from) / grid.columns)],
		...data.states.map(({ label }, state) => /** @type {Fact} */
			([label, grid.planes[state][cell] > 0 && humanShare(grid.planes[state][cell] / FULL_SHARE)])),
	]);
}

/** @param {Track | undefined} track @param {number} lane @param {number} time */
function describeComputing(track, lane, time) {
	if (!track || time < track.start || time > track.end)
		return [];
	const before = track.calls.filter(call => call.end <= time).at(-1);
	const after = track.calls.find(call => call.start >= time);
	const length = (after?.start ?? track.end) - (before?.end ?? track.start);
	/** @param {Item | undefined} call */
	const named = call => !!call && `${call.name}${call.site && ` at ${call.site}`}`;
	return card(`Computing on node ${laneName(lane)}`, [
		['lasts', `${before && after ? '' : 'at least '}${humanTime(length)}`],
		['after', named(before)],
		['before', named(after)],
	]);
}

/** @param {Slice} slice @param {number} x @param {number} y */
export function describePoint(slice, x, y) {
	const item = itemUnder(slice, x, y), lane = Math.floor(laneAtY(y)), time = timeAtX(x);
	if (time < view.from || time > view.until || !hasLane(view, lane))
		return [];
	if (item)
		return describeItem(slice, item);
	if (slice.grid)
		return describeBin(slice, slice.grid, lane, time);
	return describeComputing(slice.tracks.get(lane), lane, time);
}

/** @param {string} site @param {Excerpt | undefined} excerpt */
function sourceBlock(site, excerpt) {
	if (!excerpt)
		return make('p.faint', site ? `The page has no source for ${site}.` : '');
	const digits = String(excerpt.first + excerpt.text.length).length;
	return make('pre', ...excerpt.text.map((text, i) => make(excerpt.first + i === excerpt.line ? 'mark' : 'span',
		`${String(excerpt.first + i).padStart(digits)}  ${text}`)));
}

/** @param {import('./pick.js').Lead} lead */
function leadButton(lead) {
	const { message, end } = lead;
	return button(end === 'send' ? `Follow to the send on node ${laneName(message.lane)}` :
		`Follow to the receive on node ${laneName(message.other)}`, () => follow(lead));
}

/** @param {Slice} slice @param {Item | undefined} item */
function selectionContent(slice, item) {
	const finding = data.report.findings[view.finding - 1];
	if (item)
		return [...describeItem(slice, item), ...leadsOf(slice, item).slice(0, PARTS_MAX).map(leadButton),
			sourceBlock(item.site, slice.sources.get(item.site))];
	if (finding) {
		const site = data.report.words[finding.site];
		return [make('b', finding.headline), make('p', finding.detail),
			sourceBlock(site, sourcesOf(data.report).get(site))];
	}
	return [make('p.faint', slice.grid ? 'This is a summary. In the mount, zooming in reaches single events.' :
		'Click a call, a region or a message to see its details and its source.')];
}

/** @param {Slice} slice @param {Item | undefined} item */
export function showSelection(slice, item) {
	byId('selection').replaceChildren(...selectionContent(slice, item));
}
