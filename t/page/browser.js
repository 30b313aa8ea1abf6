// Opens pages from file:// in the system's Chromium, and drives them as a user would.
import { execFileSync } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';

/** Of the timeline's canvas: the room for the node numbers, and for the axis. */
const [PLOT_LEFT, PLOT_TOP] = [52, 24];

export function launch() {
	return chromium.launch({
		executablePath: execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim(),
		args: ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'],
	});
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
		return new Viewer(await browser.newPage({ viewport: { width: 1400, height: 1200 } }));
	}

	/** @param {string} file @param {string} fragment */
	async open(file, fragment = '') {
		await this.page.goto('about:blank');
		await this.page.goto(pathToFileURL(file).href + fragment);
		await this.settled();
	}

	/** Until the next frame is drawn, and what it started is done. */
	async settled() {
		await this.page.evaluate(() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done))));
		await this.page.waitForSelector('#stage[aria-busy="false"]');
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
		await this.page.locator('#plot').scrollIntoViewIfNeeded();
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
