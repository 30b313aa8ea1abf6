// Making elements. Texts only ever become text nodes, so no name from a trace can be markup.

/** Roughly, in the font of the canvases. */
export const LETTER_WIDTH = 6.8;

/** @param {string} id */
export const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const inputById = id => /** @type {HTMLInputElement} */ (byId(id));

/** @param {string} tag with its classes, as in "p.faint" @param {Child[]} children false and "" are left out */
export function make(tag, ...children) {
	const [name, ...classes] = tag.split('.');
	const element = document.createElement(name);
	element.classList.add(...classes);
	element.append(...present(children));
	return element;
}

/** @param {Child[]} children */
const present = children => /** @type {(Node | string)[]} */ (children.filter(Boolean));

/** One of the diagnosis, with what it has in backquotes as code.
 * @param {string} text */
export const sentence = text => text.split(/`([^`]+)`/).map((part, i) => i % 2 ? make('code', part) : part);

/** @param {Child} label @param {() => void} action @param {string} tag */
export function button(label, action, tag = 'button') {
	const element = make(tag, label);
	element.addEventListener('click', action);
	return element;
}

/** Replaces an element's children. The focus stays with the one that has the same `data-key`.
 * @param {string} id @param {Child[]} children */
export function refill(id, children) {
	const focused = document.activeElement, parent = byId(id);
	const key = focused instanceof HTMLElement && parent.contains(focused) ? focused.dataset.key : undefined;
	parent.replaceChildren(...present(children));
	for (const element of key === undefined ? [] : parent.querySelectorAll('button'))
		if (element.dataset.key === key)
			element.focus({ preventScroll: true });
}

/** Scrolls no more than it takes, once the next frame has been drawn.
 * @param {string} id @param {ScrollLogicalPosition} block */
export function bringIntoSight(id, block = 'nearest') {
	requestAnimationFrame(() => byId(id).scrollIntoView({ block }));
}

/** Gives keys of their own to an element that has the focus.
 * @param {string} id @param {Record<string, () => void>} actions */
export function onKeys(id, actions) {
	byId(id).addEventListener('keydown', event => {
		if (!Object.hasOwn(actions, event.key) || event.altKey || event.ctrlKey || event.metaKey)
			return;
		event.preventDefault();
		event.stopPropagation();
		actions[event.key]();
	});
}

/** Makes a function that tells whether its arguments differ from those of the call before. */
export function changeWatcher() {
	/** @type {unknown[]} */
	let latest = [];
	return (/** @type {unknown[]} */ ...values) => {
		const differs = values.some((value, i) => value !== latest[i]);
		latest = values;
		return differs;
	};
}

/** Fills a group with a button for each label. The result shows which is chosen.
 * @param {string} id @param {string[]} labels @param {(index: number) => void} choose */
export function makeSwitch(id, labels, choose) {
	const buttons = labels.map((label, index) => button(label, () => choose(index)));
	byId(id).append(...buttons);
	return (/** @type {number} */ chosen) =>
		buttons.forEach((each, index) => each.setAttribute('aria-pressed', String(index === chosen)));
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
 * @param {CanvasTextAlign} align @param {string} colour */
export function write(pen, text, x, y, align, colour) {
	pen.fillStyle = colour;
	pen.textAlign = align;
	pen.fillText(text, x, y);
}

/** Shows `content` beside the mouse, or nothing.
 * @param {MouseEvent} event @param {Child[]} content */
export function showTip(event, content) {
	const tip = byId('tip');
	tip.hidden = !content.length;
	tip.replaceChildren(...present(content));
	tip.style.left = tip.style.top = '0';
	/** @type {(at: number, size: number, room: number) => string} */
	const beside = (at, size, room) => `${Math.max(0, at + size + 24 < room ? at + 14 : at - size - 14)}px`;
	const { offsetWidth, offsetHeight } = tip;
	tip.style.left = beside(event.clientX, offsetWidth, innerWidth);
	tip.style.top = beside(event.clientY, offsetHeight, innerHeight);
}
