// Making elements. Texts only ever become text nodes, so no name from a trace can be markup.

export const INK = '#1a1a1a';
export const FAINT_INK = '#5f6670';
export const PAPER = '#f6f7f8';

/** @param {string} id */
export const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const inputById = id => /** @type {HTMLInputElement} */ (byId(id));

/** @param {string} tag with its class, as in "p.faint" @param {(Node | string)[]} children */
export function make(tag, ...children) {
	const [name, className] = tag.split('.');
	const element = document.createElement(name);
	if (className)
		element.className = className;
	element.append(...children);
	return element;
}

/** @param {Node | string} label @param {() => void} action */
export function button(label, action) {
	const element = make('button', label);
	element.addEventListener('click', action);
	return element;
}

/** Fills a group with a button for each label. The result shows which is chosen.
 * @param {string} id @param {string[]} labels @param {(index: number) => void} choose */
export function makeSwitch(id, labels, choose) {
	const buttons = labels.map((label, index) => button(label, () => choose(index)));
	byId(id).append(...buttons);
	return (/** @type {number} */ chosen) =>
		buttons.forEach((each, index) => each.setAttribute('aria-pressed', String(index === chosen)));
}

/** A table cell with a bar.
 * @param {number} share @param {string} colour */
export function meter(share, colour) {
	const bar = make('span');
	bar.style.width = `${100 * Math.min(1, share)}%`;
	bar.style.background = colour;
	return make('td.meter', bar);
}

/** Leaves the layout alone if the text is the same.
 * @param {string} id @param {string} text */
export function setText(id, text) {
	if (byId(id).textContent !== text)
		byId(id).textContent = text;
}

/** Clears a canvas for drawing in CSS pixels, at the screen's resolution.
 * @param {string} id @param {number} width @param {number} height */
export function freshCanvas(id, width, height) {
	const canvas = /** @type {HTMLCanvasElement} */ (byId(id));
	const [across, down] = [width, height].map(size => Math.round(size * devicePixelRatio));
	if (canvas.width !== across || canvas.height !== down)
		Object.assign(canvas, { width: across, height: down });
	const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
	pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
	pen.clearRect(0, 0, width, height);
	pen.font = '12px Helvetica, Arial, sans-serif';
	pen.textBaseline = 'middle';
	pen.lineWidth = 1;
	return pen;
}

/** @param {CanvasRenderingContext2D} pen @param {string} text @param {number} x @param {number} y
 * @param {CanvasTextAlign} align */
export function write(pen, text, x, y, align, colour = FAINT_INK) {
	pen.fillStyle = colour;
	pen.textAlign = align;
	pen.fillText(text, x, y);
}

/** Shows `content` beside the mouse, or nothing.
 * @param {MouseEvent} event @param {Node[]} content */
export function showTip(event, content) {
	const tip = byId('tip');
	tip.hidden = !content.length;
	tip.replaceChildren(...content);
	tip.style.left = tip.style.top = '0';
	/** @type {(at: number, size: number, room: number) => string} */
	const beside = (at, size, room) => `${Math.max(0, at + size + 24 < room ? at + 14 : at - size - 14)}px`;
	const { offsetWidth, offsetHeight } = tip;
	tip.style.left = beside(event.clientX, offsetWidth, innerWidth);
	tip.style.top = beside(event.clientY, offsetHeight, innerHeight);
}
