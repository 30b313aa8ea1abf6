// The picture of the nodes at the animation's moment, as a ring or a grid.
import { FAINT_INK, INK, byId, freshCanvas, make, setText, showTip, write } from './dom.js';
import { clamp, humanCount, plural } from './format.js';
import { momentOf } from './moment.js';
import { data } from './run.js';
import { laneName, lanesName, view } from './view.js';

const PICTURE_SIZE = 300;
const FLIGHTS_MAX = 300;

/** @typedef {{places: number[][], radius: number}} Seating */

/** @param {number} count @returns {Seating} */
function ringSeating(count) {
	const middle = PICTURE_SIZE / 2, orbit = count > 1 ? middle - 34 : 0;
	return {
		radius: clamp(0.8 * Math.PI * (middle - 34) / count, 1.5, 21),
		places: Array.from({ length: count }, (_, i) =>
			[middle + orbit * Math.sin(2 * Math.PI * i / count), middle - orbit * Math.cos(2 * Math.PI * i / count)]),
	};
}

/** @param {number} count @returns {Seating} */
function gridSeating(count) {
	const across = Math.ceil(Math.sqrt(count)), pitch = (PICTURE_SIZE - 12) / across;
	const top = (PICTURE_SIZE - pitch * Math.ceil(count / across)) / 2;
	return {
		radius: Math.min(21, (pitch > 30 ? 0.34 : 0.43) * pitch),
		places: Array.from({ length: count }, (_, i) =>
			[6 + (i % across + 0.5) * pitch, top + (Math.floor(i / across) + 0.5) * pitch]),
	};
}

/** @type {Seating & {seats: import('./moment.js').Seat[]}} */
let shownSeating = { places: [], radius: 0, seats: [] };

/** @param {CanvasRenderingContext2D} pen @param {number} x @param {number} y @param {number} radius
 * @param {string} colour */
function disc(pen, x, y, radius, colour) {
	pen.fillStyle = colour;
	if (radius < 4.5) {
		pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
		return;
	}
	pen.beginPath();
	pen.arc(x, y, radius, 0, 2 * Math.PI);
	pen.fill();
}

/** @param {CanvasRenderingContext2D} pen @param {import('./moment.js').Seat} seat @param {number[]} place
 * @param {number} radius */
function drawSeat(pen, { lane, state, queue }, [x, y], radius) {
	const look = data.states[state];
	const roomy = radius >= Math.max(10, 4 * laneName(view.lane + view.lanes - 1).length);
	disc(pen, x, y, radius, look?.colour ?? '#f2f4f6');
	if (roomy)
		write(pen, laneName(lane), x, y + 1, 'center', look?.dark ? '#fff' : look ? INK : FAINT_INK);
	if (queue && roomy) {
		disc(pen, x + 0.85 * radius, y - 0.85 * radius, queue > 99 ? 12 : 9, INK);
		write(pen, queue > 999 ? '1k+' : String(queue), x + 0.85 * radius, y - 0.85 * radius + 1, 'center', '#fff');
	} else if (queue) {
		disc(pen, x, y, radius * Math.min(0.7, 0.25 + Math.log10(queue) / 5), INK);
	}
}

/** A message is a dot that travels from rim to rim between its send and its receive.
 * @param {CanvasRenderingContext2D} pen @param {Item} message @param {number[]} from @param {number[]} to
 * @param {number} radius */
function drawFlight(pen, message, [x1, y1], [x2, y2], radius) {
	const rim = Math.min(0.5, (radius + 4) / (Math.hypot(x2 - x1, y2 - y1) || 1));
	const way = rim + (1 - 2 * rim) * (message.open ? 1 : (view.at - message.start) / message.time);
	const [x, y] = [x1 + (x2 - x1) * way, y1 + (y2 - y1) * way];
	pen.strokeStyle = '#1a1a1a50';
	pen.beginPath();
	pen.moveTo(x1, y1);
	pen.lineTo(x2, y2);
	pen.stroke();
	disc(pen, x, y, clamp(radius / 3, 1.5, 4.5), INK);
}

/** @param {import('./moment.js').Seat[]} seats */
function describeMoment(seats) {
	const counts = data.states.map(() => 0);
	let queued = 0, longest = seats[0];
	for (const seat of seats) {
		if (seat.state >= 0)
			counts[seat.state] += seat.lanes;
		queued += seat.queue;
		longest = seat.queue > longest.queue ? seat : longest;
	}
	const doings = data.states.map(({ label }) => label.endsWith('ing') ? label : `in ${label}`);
	const states = counts.flatMap((count, state) => count ? `${humanCount(count)} ${doings[state]}` : []);
	const grouping = seats[0]?.lanes > 1 ? `In groups of ${seats[0].lanes}: ` : '';
	return `${grouping}${states.join(', ') || 'None is running'}. ` +
		(queued ? `${plural(queued, 'message')} unreceived; the longest queue is ${humanCount(longest.queue)}, ` +
			`at ${lanesName(longest.lane, longest.lanes)}.` : 'No message is unreceived.');
}

/** @param {Slice} slice */
export function drawNodes(slice) {
	const { seats, seatOf, flights } = momentOf(slice), pen = freshCanvas('nodes', PICTURE_SIZE, PICTURE_SIZE);
	const { places, radius } = (view.layout === 'ring' ? ringSeating : gridSeating)(seats.length);
	shownSeating = { places, radius, seats };
	for (let i = 0; i < flights.length; i += Math.ceil(flights.length / FLIGHTS_MAX))
		drawFlight(pen, flights[i], places[seatOf(flights[i].lane)], places[seatOf(flights[i].other)], radius);
	seats.forEach((seat, i) => drawSeat(pen, seat, places[i], radius));
	setText('moment', describeMoment(seats));
}

/** @param {MouseEvent} event */
function describeSeat({ offsetX, offsetY }) {
	const { places, radius, seats } = shownSeating;
	const seat = seats[places.findIndex(([x, y]) => Math.hypot(x - offsetX, y - offsetY) <= radius + 1)];
	return seat ? [make('b', lanesName(seat.lane, seat.lanes)),
		make('div', data.states[seat.state]?.label ?? 'not running'),
		make('div', `${plural(seat.queue, 'message')} unreceived`)] : [];
}

export function startNodes() {
	byId('nodes').addEventListener('mousemove', event => showTip(event, describeSeat(event)));
	byId('nodes').addEventListener('mouseleave', event => showTip(event, []));
}
