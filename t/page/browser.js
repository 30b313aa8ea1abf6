// Opens pages from file:// in the system's Chromium or in $PAGE_BROWSER, and drives them as a user would.
import { execFileSync } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { chromium, firefox } from 'playwright-core';

/** Of the timeline's canvas: the room for the node numbers, and for the axis. */
const [PLOT_LEFT, PLOT_TOP] = [52, 24];

const VIEWPORT = { width: 1280, height: 800 };
const BROWSER = process.env.PAGE_BROWSER ?? 'chromium';
export const isChromium = BROWSER === 'chromium';

/** A stock Firefox is driven by WebDriver BiDi. */
export function launch() {
	const executablePath = execFileSync('sh', ['-c', 'command -v "$0"', BROWSER], { encoding: 'utf8' }).trim();
	return isChromium ? chromium.launch({
		executablePath,
		args: ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'],
	}) : firefox.launch({ executablePath, channel: 'moz-firefox' });
}

export class Viewer {
	/** @param {import('playwright-core').Page} page */
	constructor(page) {
		this.page = page;
		/** Errors, dialogs, and requests for anything but files. @type {string[]} */
		this.complaints = [];
		page.setDefaultTimeout(60000);
		page.on('console', message => message.type() === 'error' && this.complaints.push(message.text()));
		page.on('pageerror', error => this.complaints.push(String(error.stack)));
		page.on('dialog', dialog => this.complaints.push(dialog.message()) && dialog.dismiss());
		page.on('request', request => /^(file|data):/.test(request.url()) || this.complaints.push(request.url()));
	}

	/** @param {import('playwright-core').Browser} browser */
	static async create(browser) {
		return new Viewer(await browser.newPage({ viewport: VIEWPORT }));
	}

	/** Undoes what a test may have left, which is quicker than a new page. */
	async reset() {
		this.complaints = [];
		await this.page.setViewportSize(VIEWPORT);
		await this.page.evaluate(() => void (window.name = ''));
	}

	/** @param {string} file @param {string} fragment */
	async open(file, fragment = '') {
		await this.page.goto('about:blank');
		await this.page.goto(pathToFileURL(file).href + fragment);
		await this.settled();
	}

	/** Until the next frame is drawn, and what it started is done. */
	async settled() {
		await this.page.evaluate(async () => {
			const isBusy = () => document.querySelector('#timeline-tab:not([hidden]) #stage:not([aria-busy="false"])');
			for (let frame = 0; frame < 2 || isBusy(); frame++)
				await new Promise(requestAnimationFrame);
		});
	}

	/** To another fragment of the same page. @param {string} fragment */
	async go(fragment) {
		await this.page.evaluate(text => new Promise(done => {
			addEventListener('popstate', () => done(), { once: true });
			location.hash = `${text}&visit=${Math.random()}`;
		}), fragment);
		await this.settled();
	}

	async back() {
		await this.page.evaluate(() => new Promise(done => {
			addEventListener('popstate', () => done(), { once: true });
			history.back();
		}));
		await this.settled();
	}

	/** Whether all of it is in the browser's window. @param {string} selector */
	async isInSight(selector) {
		await this.settled();
		return this.page.locator(selector).first().evaluate(element => {
			const { top, bottom, height } = element.getBoundingClientRect();
			return height > 0 && top >= -1 && bottom <= innerHeight + 1;
		});
	}

	/** Each row's cells: a figure as its value and its text, and all else as its whole text. Bars are left out.
	 * @param {string} selector around tables */
	async rows(selector) {
		await this.settled();
		return this.page.evaluate(around => [...document.querySelectorAll(`${around} tbody tr`)].map(row =>
			[...row.querySelectorAll('td:not(.bar)')].map(cell => {
				const figure = cell.querySelector('data');
				return figure ? { value: Number(figure.value), text: figure.textContent } :
					cell.querySelector('[title]')?.title || cell.textContent;
			})), selector);
	}

	/** With white space made single spaces. @param {string} selector */
	async text(selector) {
		await this.settled();
		return (await this.page.innerText(selector)).replace(/\s+/g, ' ').trim();
	}

	/** @param {string} selector @param {string} wanted a part of its text */
	async waitFor(selector, wanted) {
		await this.page.locator(selector, { hasText: wanted }).waitFor();
	}

	/** The screen's place of a point on the timeline.
	 * @param {number} across @param {number} down both from 0 to 1 @returns {Promise<[number, number]>} */
	async place(across, down) {
		await this.settled();
		await this.page.evaluate(() => document.getElementById('plot').scrollIntoView({ block: 'nearest' }));
		const { x, y, width, height } = await this.page.locator('#plot').boundingBox();
		return [x + PLOT_LEFT + across * (width - PLOT_LEFT), y + PLOT_TOP + down * (height - PLOT_TOP)];
	}

	/** The timeline's colour there, as #rrggbb. @param {number} across @param {number} down */
	async colour(across, down) {
		await this.settled();
		return this.page.locator('#timeline').evaluate((canvas, [x, y, left, top]) => {
			const pixel = canvas.getContext('2d').getImageData(
				left + x * (canvas.width - left), top + y * (canvas.height - top), 1, 1).data;
			return `#${[...pixel.slice(0, 3)].map(channel => channel.toString(16).padStart(2, '0')).join('')}`;
		}, [across, down, PLOT_LEFT, PLOT_TOP]);
	}

	/** The tip at a point. @param {number} across @param {number} down */
	async hover(across, down) {
		await this.page.mouse.move(...await this.place(across, down));
		return this.text('#tip');
	}

	/** @param {number} across @param {number} down */
	async click(across, down) {
		await this.page.mouse.click(...await this.place(across, down));
	}

	/** @param {number} from @param {number} to both across */
	async drag(from, to) {
		await this.page.mouse.move(...await this.place(from, 0.5));
		await this.page.mouse.down();
		await this.page.mouse.move(...await this.place(to, 0.5), { steps: 3 });
		await this.page.mouse.up();
	}

	/** @param {string[]} keys */
	async press(...keys) {
		for (const key of keys) {
			await this.page.keyboard.press(key);
			await this.settled();
		}
	}

	/** The window in seconds, by the path that the page shows. */
	async window() {
		return /time\/([\d.]+)-([\d.]+)\//.exec(await this.text('#path'))?.slice(1).map(Number) ?? [];
	}
}
