// What the shop sells and says.

const TINTS = ["#dcebd9", "#fbe6cf", "#dde9ee", "#f6dfdc", "#efeccb"];
const POTS = ["#d9774f", "#35544a", "#eab54e", "#fffaf0"];

const PLANTS = [
  ["Monstera", "Bold, glossy leaves", 34, "broad", "Bright", "Weekly", 70],
  ["Snake plant", "Thrives on neglect", 22, "blades", "Any", "Monthly", 55],
  ["Pilea", "Round and cheerful", 16, "coins", "Bright", "Weekly", 25],
  ["Peace lily", "Flowers in the shade", 26, "blooms", "Low", "Weekly", 50],
  ["Boston fern", "Loves a bathroom", 19, "fronds", "Medium", "Often", 40],
  ["Desert cactus", "Made for a sunny sill", 14, "cactus", "Full sun", "Monthly", 30],
  ["Aloe vera", "A kitchen classic", 12, "rosette", "Full sun", "Monthly", 30],
  ["Rubber plant", "Tall, dark and sturdy", 38, "broad", "Medium", "Weekly", 90],
  ["Parlour palm", "Soft, feathery fronds", 29, "fronds", "Low", "Weekly", 65],
  ["Peperomia", "Small enough for a desk", 15, "coins", "Medium", "Weekly", 20],
  ["Blue agave", "Sharp and sculptural", 24, "rosette", "Full sun", "Monthly", 35],
  ["Calla lily", "Elegant white blooms", 28, "blooms", "Bright", "Often", 45],
].map(([name, blurb, price, shape, light, water, height], id) => (
  { id, name, blurb, price, shape, light, water, height, tint: TINTS[id % 5], pot: POTS[id % 4] }));

const GUIDES = [
  { title: "Watering well", lead: "Most plants want less than you think.", plant: 2,
    tips: ["Feel the soil first, and wait until the top is dry.", "Soak it until water runs from the pot.", "Tip out the saucer, so roots can breathe."] },
  { title: "Finding the light", lead: "The right window does half the work.", plant: 5,
    tips: ["Keep cacti in direct sun.", "Set leafy plants a step back from the glass.", "Turn each pot a little every week."] },
  { title: "Time to repot", lead: "Give roots more room each spring.", plant: 3,
    tips: ["Choose a pot just one size up.", "Loosen the roots with your fingers.", "Fill with fresh soil, then water."] },
];
