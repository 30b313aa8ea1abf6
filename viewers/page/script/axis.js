// An axis of time.
import { LETTER_WIDTH, write } from './dom.js';
import { clamp, humanMoment, roundStep } from './format.js';
import { inks } from './theme.js';

/** @param {CanvasRenderingContext2D} pen @param {Period} period @param {{left: number, width: number}} box
 * @param {number} textY @param {number} tickY */
export function drawTimeAxis(pen, { from, until }, { left, width }, textY, tickY) {
	const letters = humanMoment(until, (until - from) / 10, until).length;
	const step = roundStep((until - from) / width * (letters + 6) * LETTER_WIDTH);
	for (let tick = Math.ceil(from / step); tick * step <= until; tick++) {
		const x = Math.round(left + (tick * step - from) / (until - from) * width);
		const text = humanMoment(tick * step, step, until), half = text.length * LETTER_WIDTH / 2;
		write(pen, text, clamp(x, half, left + width - half), textY, 'center', inks.faint);
		pen.fillRect(x, tickY, 1, 5);
	}
}
