// The mouse and the fingers on the timeline.
import { beginMove } from './address.js';
import { describePoint } from './details.js';
import { bringIntoSight, byId, showTip } from './dom.js';
import { clamp } from './format.js';
import { isFolded, laneAtY, plot, rowAtY, rowHeight, timeAtX } from './geometry.js';
import { itemUnder, pointerTo } from './pick.js';
import { roundMoment } from './player.js';
import { change, currentSlice, pan, view, zoomRows, zoomTime } from './view.js';

const CLICK_SLACK = 4; // pixels that a click may move
const PINCH_WIDTH_MIN = 20;
const WHEEL_PAUSE_MILLISECONDS = 500; // after which a turn is another move

/** @type {{x: number, y: number, before: View, does: 'click' | 'pan' | 'sweep' | 'scrub' | 'pinch'} | null} */
let drag = null;

/** The x of each pointer that is down, and the moment that it holds.
 * @type {Map<number, {x: number, time: number}>} */
const fingers = new Map();

/** The two x of a window that is being selected.
 * @type {number[]} */
export let sweep = [];

let turnedAt = -Infinity;

/** @param {MouseEvent} event */
function placeOf(event) {
	const { left, top } = byId('plot').getBoundingClientRect();
	return [event.clientX - left, event.clientY - top];
}

/** Each finger keeps its moment. */
function pinch() {
	const [first, second] = fingers.values(), scale = second && (second.time - first.time) / (second.x - first.x);
	if (!(scale > 0) || Math.abs(second.x - first.x) < PINCH_WIDTH_MIN)
		return;
	const from = first.time - (first.x - plot.left) * scale;
	change({ from, until: from + plot.width * scale });
}

/** @param {PointerEvent} event */
function onMove(event) {
	const [x, y] = placeOf(event), finger = fingers.get(event.pointerId);
	showTip(event, drag ? [] : describePoint(currentSlice(), x, y));
	if (finger)
		finger.x = x;
	if (drag?.does === 'click' && Math.hypot(x - drag.x, y - drag.y) > CLICK_SLACK)
		drag.does = event.shiftKey ? 'sweep' : 'pan';
	if (drag?.does === 'pan') {
		const { from, until, row } = drag.before, shift = (drag.x - x) / plot.width * (until - from);
		change({ from: from + shift, until: until + shift, row: row + (drag.y - y) / rowHeight() });
	} else if (drag?.does === 'sweep') {
		sweep = [drag.x, x].map(edge => clamp(edge, plot.left, plot.left + plot.width)).sort((a, b) => a - b);
		change({});
	} else if (drag?.does === 'scrub') {
		change({ at: roundMoment(timeAtX(x)) });
	} else if (drag?.does === 'pinch') {
		pinch();
	}
}

/** @param {PointerEvent} event */
function onPress(event) {
	const [x, y] = placeOf(event);
	if (event.button)
		return;
	if (event.isPrimary)
		fingers.clear();
	fingers.set(event.pointerId, { x, time: timeAtX(x) });
	drag = { x, y, before: { ...view }, does: fingers.size > 1 ? 'pinch' : y < plot.top ? 'scrub' : 'click' };
	beginMove();
	byId('plot').setPointerCapture(event.pointerId);
	onMove(event);
}

/** @param {number} x @param {number} y */
function onClick(x, y) {
	const slice = currentSlice(), lane = laneAtY(y), at = roundMoment(timeAtX(x));
	const item = x < plot.left ? undefined : itemUnder(slice, x, y);
	if (!item && (x < plot.left || isFolded(lane))) {
		change({ unfolded: !view.unfolded });
		return;
	}
	const cell = slice.grid && lane >= 0 ? { kind: 'cell', lane, time: at, other: 0 } : null;
	change({ at, pick: item ? pointerTo(item) : cell });
	bringIntoSight('selection');
}

/** @param {PointerEvent} event */
function onRelease(event) {
	const [from, until] = sweep.map(timeAtX);
	if (drag?.does === 'click' && event.type === 'pointerup')
		onClick(drag.x, drag.y);
	fingers.delete(event.pointerId);
	sweep = [];
	drag = null;
	change(from < until ? { from, until } : {});
}

/** A touchpad's pinch comes as a turn with Control, in smaller steps.
 * @param {WheelEvent} event */
function onWheel(event) {
	const [x, y] = placeOf(event), unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 32;
	const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
	const turn = unit * (sideways ? event.deltaX : event.deltaY);
	const factor = 2 ** clamp(turn / (event.ctrlKey ? 70 : 200), -2, 2);
	event.preventDefault();
	showTip(event, []);
	if (event.timeStamp - turnedAt > WHEEL_PAUSE_MILLISECONDS)
		beginMove();
	turnedAt = event.timeStamp;
	if (x < plot.left || event.shiftKey)
		zoomRows(factor, clamp(rowAtY(y), view.row, view.row + view.rows));
	else if (sideways)
		pan(turn / plot.width * (view.until - view.from), 0);
	else
		zoomTime(factor, timeAtX(x));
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
}
