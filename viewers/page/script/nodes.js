// The picture of the nodes at the animation's moment, as a ring or a grid.
import { byId, freshCanvas, make, setText, showTip, write } from './dom.js';
import { clamp, humanCount, plural } from './format.js';
import { momentOf } from './moment.js';
import { UNFINISHED, looks } from './states.js';
import { DARK_INK, inks } from './theme.js';
import { laneNumber, lanesName, view } from './view.js';

const PICTURE_SIZE = 264;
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

/** @type {Seating & {seats: Seat[]}} */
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

/** @param {CanvasRenderingContext2D} pen @param {Seat} seat @param {number[]} place
 * @param {number} radius */
function drawSeat(pen, { lane, state, queue }, [x, y], radius) {
	const look = looks[state];
	const roomy = radius >= Math.max(10, 4 * laneNumber(view.lane + view.lanes - 1).length);
	disc(pen, x, y, radius, look?.colour ?? inks.well);
	if (roomy)
		write(pen, laneNumber(lane), x, y + 1, 'center', look?.dark ? '#fff' : look ? DARK_INK : inks.faint);
	if (queue && roomy) {
		disc(pen, x + 0.85 * radius, y - 0.85 * radius, queue > 99 ? 12 : 9, inks.ink);
		write(pen, queue > 999 ? '1k+' : String(queue), x + 0.85 * radius, y - 0.85 * radius + 1, 'center',
			inks.paper);
	} else if (queue) {
		disc(pen, x, y, radius * Math.min(0.7, 0.25 + Math.log10(queue) / 5), DARK_INK);
	}
}

/** @param {CanvasRenderingContext2D} pen @param {number[]} shares @param {number[]} place @param {number} radius */
function drawShares(pen, shares, [x, y], radius) {
	let top = y - radius;
	shares.forEach((share, state) => {
		pen.fillStyle = looks[state].colour;
		pen.fillRect(x - radius, top, 2 * radius, 2 * radius * share);
		top += 2 * radius * share;
	});
}

/** A message is a dot that travels from rim to rim between its send and its receive.
 * @param {CanvasRenderingContext2D} pen @param {Item} message @param {number[]} from @param {number[]} to
 * @param {number} radius */
function drawFlight(pen, message, [x1, y1], [x2, y2], radius) {
	const rim = Math.min(0.5, (radius + 4) / (Math.hypot(x2 - x1, y2 - y1) || 1));
	const way = rim + (1 - 2 * rim) * (message.open ? 1 : (view.at - message.start) / message.time);
	const [x, y] = [x1 + (x2 - x1) * way, y1 + (y2 - y1) * way];
	pen.strokeStyle = `${inks.ink}50`;
	pen.beginPath();
	pen.moveTo(x1, y1);
	pen.lineTo(x2, y2);
	pen.stroke();
	disc(pen, x, y, clamp(radius / 3, 1.5, 4.5), inks.ink);
}

/** @param {Seat[]} seats */
function describeMoment(seats) {
	const counts = looks.map(() => 0);
	let queued = 0, longest = seats[0];
	for (const seat of seats) {
		if (seat.state >= 0)
			counts[seat.state]++;
		queued += seat.queue;
		longest = seat.queue > longest.queue ? seat : longest;
	}
	const doings = looks.map(({ label }, state) =>
		label.endsWith('ing') || state === UNFINISHED ? label : `in ${label}`);
	const states = counts.flatMap((count, state) => count ? `${humanCount(count)} ${doings[state]}` : []);
	const absent = seats.filter(({ state }) => state < 0).length;
	if (absent && states.length)
		states.push(`${humanCount(absent)} not running`);
	return `${states.join(', ') || 'None is running'}. ` +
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
	seats.forEach((seat, i) =>
		seat.shares ? drawShares(pen, seat.shares, places[i], radius) : drawSeat(pen, seat, places[i], radius));
	setText('moment', slice.grid ? 'The mix of states around this moment. A summary knows no single moment.' :
		describeMoment(seats));
}

/** @param {MouseEvent} event */
function describeSeat({ offsetX, offsetY }) {
	const { places, radius, seats } = shownSeating;
	const seat = seats[places.findIndex(([x, y]) => Math.hypot(x - offsetX, y - offsetY) <= radius + 1)];
	return seat ? [make('b', lanesName(seat.lane, seat.lanes)),
		!seat.shares && make('div', looks[seat.state]?.label ?? 'not running'),
		!seat.shares && make('div', `${plural(seat.queue, 'message')} unreceived`)] : [];
}

export function startNodes() {
	byId('nodes').addEventListener('mousemove', event => showTip(event, describeSeat(event)));
	byId('nodes').addEventListener('mouseleave', event => showTip(event, []));
}
