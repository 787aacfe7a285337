// Put after a flame graph's own script, this uses the page as a person would, and writes what it saw in the title.
const seen = {};
const boxes = () => [...document.querySelectorAll("#graph div")];
const box = name => boxes().find(each => each.title.includes(name));
const widthOf = name => box(name).getBoundingClientRect().width / document.querySelector("#graph").clientWidth;
const clickOn = element => {
  element.scrollIntoView({block: "center"});
  const {x, y, width, height} = element.getBoundingClientRect();
  document.elementFromPoint(x + width / 2, y + height / 2).click();
};

seen.hostile = box("onerror").textContent;
seen.injected = document.querySelectorAll("img").length;
seen.before = widthOf("allocateLarge");
clickOn(box("allocateLarge"));
seen.zoomed = widthOf("allocateLarge");
seen.others = box("allocateMedium") === undefined ? "gone" : "shown";
document.dispatchEvent(new KeyboardEvent("keydown", {key: "Escape"}));
seen.reset = widthOf("allocateLarge");

const search = document.querySelector("#search");
search.value = "ALLOCATELARGE";
search.dispatchEvent(new Event("input"));
seen.marked = boxes().filter(each => each.classList.contains("match")).map(each => each.title.split("\n")[0]);
seen.matched = parseFloat(document.querySelector("#matched").textContent) / 100;

clickOn(document.querySelector("#invert"));
seen.underRoot = boxes().filter(each => each.style.top === "20px").map(each => each.title.split("\n")[0]);
const background = () => getComputedStyle(document.body).backgroundColor;
const light = background();
clickOn(document.querySelector("#theme"));
seen.themeChanged = background() !== light;
document.title = "SEEN" + btoa(JSON.stringify(seen)) + "SEEN";
