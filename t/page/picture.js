// picture.js PAGE PNG: a picture of the page's first finding with its prediction, down to the strip of the steps.
import { Viewer, launch } from './browser.js';

const [WIDTH, MARGIN] = [1240, 8];
const browser = await launch();
const viewer = await Viewer.create(browser), { page } = viewer;

await page.setViewportSize({ width: WIDTH, height: 900 });
await viewer.open(process.argv[2]);
await page.click('text=Compare with the prediction');
await viewer.settled();
const { y, height } = await page.locator('#run').boundingBox();
await page.screenshot({ path: process.argv[3], clip: { x: 0, y: 0, width: WIDTH, height: y + height + MARGIN } });
await browser.close();
