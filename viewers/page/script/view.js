// What is being looked at. All of it is kept in the address' fragment.
import { clamp, humanMoment, seconds } from './format.js';
import { bestSlice, data, timingAt } from './run.js';

export const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 10];
const RING_NODES_MAX = 24;
const SHORTEST_WINDOW = 10;

/** @param {number} index of a timing @returns {View} */
function firstView(index) {
	const { from, until, lane, lanes } = timingAt(index).whole;
	return {
		timing: index, from, until, lane, lanes, at: from, find: '', pick: null, finding: 0,
		layout: lanes > RING_NODES_MAX ? 'grid' : 'ring', speed: 1, arrows: true, path: true,
	};
}

export const view = firstView(0);
export const timing = () => timingAt(view.timing);
export const currentSlice = () => bestSlice(timing(), view);

/** Each change of the view is announced here, as "change". */
export const viewEvents = new EventTarget();

/** Whatever is asked for, the view stays within the run.
 * @param {Partial<View>} changes */
export function change(changes) {
	Object.assign(view, changes);
	const { whole } = timing();
	const shortest = Math.max(SHORTEST_WINDOW, whole.until * Number.EPSILON * 1024);
	const length = Math.min(whole.until - whole.from, Math.max(shortest, Math.round(view.until - view.from)));
	view.from = clamp(Math.round(view.from), whole.from, whole.until - length);
	view.until = Math.min(whole.until, view.from + length);
	view.lanes = Math.min(whole.lanes, Math.max(1, Math.round(view.lanes)));
	view.lane = clamp(Math.round(view.lane), 0, whole.lanes - view.lanes);
	view.at = clamp(view.at, view.from, view.until);
	viewEvents.dispatchEvent(new Event('change'));
}

/** @param {number} factor below 1 to zoom in @param {number} pivot the moment that stays in its place */
export function zoomTime(factor, pivot) {
	if (factor >= 1 || view.until - view.from > SHORTEST_WINDOW)
		change({ from: pivot + (view.from - pivot) * factor, until: pivot + (view.until - pivot) * factor });
}

/** @param {number} factor @param {number} pivot the lane that stays in its place, with a fraction */
export function zoomLanes(factor, pivot) {
	const lanes = Math.max(1, (factor < 1 ? Math.floor : Math.ceil)(view.lanes * factor));
	change({ lane: pivot + (view.lane - pivot) * lanes / view.lanes, lanes });
}

/** @param {number} time @param {number} lanes */
export function pan(time, lanes) {
	change({ from: view.from + time, until: view.until + time, lane: view.lane + lanes });
}

export function showWholeRun() {
	const { from, until, lane, lanes } = timing().whole;
	change({ from, until, lane, lanes });
}

/** Pans no more than it takes to have a place well in sight, and moves the moment there.
 * @param {number} time @param {number} lane */
export function reveal(time, lane = view.lane) {
	pan(time < view.from || time > view.until ? time - (view.from + view.until) / 2 : 0,
		lane < view.lane || lane >= view.lane + view.lanes ? lane - view.lane - Math.floor(view.lanes / 2) : 0);
	change({ at: time });
}

/** The window keeps its share of the run, whose length differs.
 * @param {number} index */
export function switchTiming(index) {
	const [old, { whole }] = [timing().whole, timingAt(index)];
	/** @param {number} time */
	const moved = time => whole.from + (time - old.from) / (old.until - old.from) * (whole.until - whole.from);
	if (index !== view.timing)
		change({ timing: index, from: moved(view.from), until: moved(view.until), at: moved(view.at), pick: null });
}

/** "3", or "3.1" for a further thread.
 * @param {number} lane */
export function laneName(lane) {
	const { nodes, threads } = timing();
	return threads[lane] ? `${nodes[lane]}.${threads[lane]}` : `${nodes[lane]}`;
}

/** "node 3" or "nodes 8-15".
 * @param {number} lane @param {number} lanes */
export function lanesName(lane, lanes) {
	return lanes > 1 ? `nodes ${laneName(lane)}-${laneName(lane + lanes - 1)}` : `node ${laneName(lane)}`;
}

/** A moment, as finely as the window shows it.
 * @param {number} time */
export const momentName = time => humanMoment(time, (view.until - view.from) / 1000, view.until);

/** The folder of the window, from the trace's own. */
export function windowPath() {
	const { whole, folder, nodes } = timing();
	const [first, last] = [nodes[view.lane], nodes[view.lane + view.lanes - 1]];
	const time = view.from > whole.from || view.until < whole.until;
	return data.view + folder + (time ? `time/${seconds(view.from)}-${seconds(view.until)}/` : '') +
		(view.lanes < whole.lanes ? `only/${first}${last > first ? `-${last}` : ''}/` : '');
}

/** @param {View} any */
const fragmentPairs = any => ({
	times: data.timings[any.timing].name,
	time: `${seconds(any.from)}-${seconds(any.until)}`,
	rows: `${any.lane}-${any.lane + any.lanes - 1}`,
	at: any.at > any.from ? seconds(any.at) : '',
	find: any.find,
	pick: any.pick ? [any.pick.kind, any.pick.lane, any.pick.time, any.pick.other].join('_') : '',
	finding: String(any.finding),
	layout: any.layout,
	speed: String(any.speed),
	messages: any.arrows ? 'on' : 'off',
	path: any.path ? 'on' : 'off',
});

/** Only what differs from the first view is spelled out. */
export function viewFragment() {
	const usual = new Map(Object.entries(fragmentPairs({ ...firstView(view.timing), timing: 0 })));
	const unusual = Object.entries(fragmentPairs(view)).filter(([key, text]) => text !== usual.get(key));
	return `#${new URLSearchParams(unusual)}`;
}

/** What makes no sense in the fragment is passed over. */
export function readFragment() {
	const pairs = new URLSearchParams(location.hash.slice(1));
	/** @param {string} key */
	const numbers = key => (pairs.get(key) ?? '').split('-').map(parseFloat).filter(number => number < 1e12);
	const next = firstView(Math.max(0, data.timings.findIndex(({ name }) => name === pairs.get('times'))));
	const [[from, until], [first, last], [at], [finding], [speed]] =
		['time', 'rows', 'at', 'finding', 'speed'].map(numbers);
	const [kind, ...place] = (pairs.get('pick') ?? '').split('_');
	const [lane, time, other] = place.map(Number);
	change({
		...next,
		...from < until && { from: from * 1e9, until: until * 1e9 },
		...first <= last && { lane: first, lanes: last - first + 1 },
		at: Math.round((at ?? 0) * 1e9),
		find: pairs.get('find') ?? '',
		pick: Number.isFinite(lane + time + other) ? { kind, lane, time, other } : null,
		finding: data.report.findings[finding - 1] ? finding : 0,
		layout: ['ring', 'grid'].find(layout => layout === pairs.get('layout')) ?? next.layout,
		speed: SPEEDS.includes(speed) ? speed : next.speed,
		arrows: pairs.get('messages') !== 'off',
		path: pairs.get('path') !== 'off',
	});
}
