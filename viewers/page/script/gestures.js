// The mouse on the timeline, and the keys.
import { describePoint } from './details.js';
import { byId, showTip } from './dom.js';
import { clamp } from './format.js';
import { laneAtY, laneHeight, plot, timeAtX } from './geometry.js';
import { follow, itemNamed, itemUnder, leadsOf, pointerTo } from './pick.js';
import { stepMoment, togglePlay } from './player.js';
import { data } from './run.js';
import { change, currentSlice, pan, showWholeRun, switchTiming, timing, view, zoomLanes, zoomTime } from './view.js';

const CLICK_SLACK = 4; // pixels that a click may move

/** @type {{x: number, y: number, before: View, does: 'click' | 'pan' | 'sweep' | 'scrub'} | null} */
let drag = null;

/** The two x of a window that is being selected.
 * @type {number[]} */
export let sweep = [];

/** @param {MouseEvent} event */
function placeOf(event) {
	const { left, top } = byId('plot').getBoundingClientRect();
	return [event.clientX - left, event.clientY - top];
}

/** @param {PointerEvent} event */
function onMove(event) {
	const [x, y] = placeOf(event);
	showTip(event, drag ? [] : describePoint(currentSlice(), x, y));
	if (drag?.does === 'click' && Math.hypot(x - drag.x, y - drag.y) > CLICK_SLACK)
		drag.does = event.shiftKey ? 'sweep' : 'pan';
	if (drag?.does === 'pan') {
		const { from, until, lane } = drag.before, shift = (drag.x - x) / plot.width * (until - from);
		change({ from: from + shift, until: until + shift, lane: lane + (drag.y - y) / laneHeight() });
	} else if (drag?.does === 'sweep') {
		sweep = [drag.x, x].map(edge => clamp(edge, plot.left, plot.left + plot.width)).sort((a, b) => a - b);
		change({});
	} else if (drag?.does === 'scrub') {
		change({ at: Math.round(timeAtX(x)) });
	}
}

/** @param {PointerEvent} event */
function onPress(event) {
	const [x, y] = placeOf(event);
	if (event.button)
		return;
	drag = { x, y, before: { ...view }, does: y < plot.top ? 'scrub' : 'click' };
	byId('plot').setPointerCapture(event.pointerId);
	onMove(event);
}

/** @param {PointerEvent} event */
function onRelease(event) {
	const [from, until] = sweep.map(timeAtX);
	if (drag?.does === 'click' && event.type === 'pointerup') {
		const item = itemUnder(currentSlice(), drag.x, drag.y);
		change({ pick: item ? pointerTo(item) : null, at: Math.round(timeAtX(drag.x)) });
	}
	sweep = [];
	drag = null;
	change(from < until ? { from, until } : {});
}

/** @param {WheelEvent} event */
function onWheel(event) {
	const [x, y] = placeOf(event), unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 32;
	const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
	const turn = unit * (sideways ? event.deltaX : event.deltaY), factor = 2 ** clamp(turn / 200, -2, 2);
	event.preventDefault();
	showTip(event, []);
	if (x < plot.left || event.shiftKey)
		zoomLanes(factor, clamp(laneAtY(y), view.lane, view.lane + view.lanes));
	else if (sideways)
		pan(turn / plot.width * (view.until - view.from), 0);
	else
		zoomTime(factor, timeAtX(x));
}

function followPicked() {
	const slice = currentSlice(), item = itemNamed(slice, view.pick), [lead] = item ? leadsOf(slice, item) : [];
	if (lead)
		follow(lead);
}

/** Keys zoom on the moment, unless that is only at the window's edge. */
const keyPivot = () => view.at > view.from && view.at < view.until ? view.at : (view.from + view.until) / 2;
const keyPivotLane = () => (view.pick?.lane ?? view.lane + view.lanes / 2 - 0.5) + 0.5;

/** @type {Map<string, () => void>} */
const KEYS = new Map(Object.entries({
	'+': () => zoomTime(0.5, keyPivot()),
	'=': () => zoomTime(0.5, keyPivot()),
	'-': () => zoomTime(2, keyPivot()),
	']': () => zoomLanes(0.5, keyPivotLane()),
	'[': () => zoomLanes(2, keyPivotLane()),
	'ArrowLeft': () => pan((view.from - view.until) / 5, 0),
	'ArrowRight': () => pan((view.until - view.from) / 5, 0),
	'ArrowUp': () => pan(0, -Math.ceil(view.lanes / 5)),
	'ArrowDown': () => pan(0, Math.ceil(view.lanes / 5)),
	'0': showWholeRun,
	' ': togglePlay,
	',': () => stepMoment(-1),
	'.': () => stepMoment(1),
	'/': () => byId('find').focus(),
	'f': followPicked,
	'c': () => switchTiming((view.timing + 1) % data.timings.length),
	'Escape': () => change({ pick: null, find: '', finding: 0 }),
}));

/** Keys that a control or the browser has a use for are left to it.
 * @param {KeyboardEvent} event */
function isOurs({ key, target, ctrlKey, metaKey, altKey }) {
	const control = target instanceof Element && target.matches(
		key === ' ' ? 'button, select, input' : key.startsWith('Arrow') ? 'select, input' : '#find');
	const scrolls = (key === 'ArrowUp' || key === 'ArrowDown') && view.lanes === timing().whole.lanes;
	return KEYS.has(key) && !control && !scrolls && !metaKey && ctrlKey === altKey; // both are down for AltGr
}

export function startGestures() {
	const area = byId('plot');
	area.addEventListener('pointerdown', onPress);
	area.addEventListener('pointermove', onMove);
	area.addEventListener('pointerup', onRelease);
	area.addEventListener('pointercancel', onRelease);
	area.addEventListener('pointerleave', event => showTip(event, []));
	area.addEventListener('wheel', onWheel, { passive: false });
	area.addEventListener('dblclick', event => zoomTime(0.25, timeAtX(placeOf(event)[0])));
	document.addEventListener('keydown', event => {
		if (!isOurs(event))
			return;
		event.preventDefault();
		KEYS.get(event.key)?.();
	});
}
