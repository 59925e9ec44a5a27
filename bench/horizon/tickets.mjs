// Support tickets to take an order number, a refund and a city from. Each of the three has a decoy half the time.
import { randomFrom } from "./random.mjs";

const CITIES = (
  "Leeds Porto Lyon Graz Turin Ghent Malmo Cork Bergen Krakow Denver Austin Ottawa Perth Osaka Seville Bristol " +
  "Hamburg Utrecht Geneva Tampa Calgary Dundee Naples Boston Prague Riga Valencia Toulouse Adelaide"
).split(" ");
const GOODS = ["kettle", "desk lamp", "rucksack", "blender", "monitor", "rug", "tent", "printer", "jacket", "speaker"];
const FAULTS = ["arrived cracked", "never came", "stopped working", "is the wrong size", "has parts missing"];

/** For each field, ways to state the value and ways to mention a decoy, as the customer and as an agent would. */
const CUSTOMER = {
  order: [
    ["The GOODS from order X FAULT.", "I am writing about order X: the GOODS FAULT.", "My GOODS (order X) FAULT."],
    ["Order X last spring was fine.", "I had no trouble with my earlier order, X.", "This is not about order X."],
  ],
  refund: [
    ["Please refund $X.", "I would like my $X back.", "You owe me a refund of $X."],
    ["I do not want the $X voucher you offered.", "I still have a gift card worth $X.", "A repair would cost $X."],
  ],
  city: [
    ["I live in X.", "My address is in X.", "You can collect it from my home in X."],
    ["It was sent from your X depot.", "Tracking shows a stop in X.", "Your shop in X could not help."],
  ],
};
const AGENT = {
  order: [
    ["The GOODS on order X FAULT.", "Complaint concerns X, whose GOODS FAULT.", "Order X: GOODS FAULT."],
    ["Previous order X had no issues.", "An older case, order X, is closed.", "Also bought X last year, all fine."],
  ],
  refund: [
    ["Asks for $X back.", "Wants a refund of $X.", "Refund requested: $X."],
    ["Turned down a $X voucher.", "Has $X of store credit.", "Was quoted $X for a repair."],
  ],
  city: [
    ["Customer lives in X.", "Home address is in X.", "Customer is based in X."],
    ["Shipped from the X warehouse.", "Parcel passed through X.", "Handled by our X office."],
  ],
};

/** None of these is the layout of an example in the plans. */
const LAYOUTS = [
  [CUSTOMER, (parts) => `Subject: Complaint\n\nHello,\n${parts.join(" ")}\nRegards`],
  [CUSTOMER, ([a, b, c]) => `customer: ${a}\nagent: Sorry!\ncustomer: ${b}\nagent: Noted.\ncustomer: ${c}`],
  [CUSTOMER, (parts) => `1 star. ${parts.join(" ")} Never again.`],
  [AGENT, (parts) => `CALL LOG\n${parts.map((part) => `- ${part}`).join("\n")}`],
  [AGENT, (parts) => `Status: open | Notes: ${parts.join(" | ")}`],
];

/** Each case is `{ item: text, truth: { order, refund, city } }`. */
export function tickets(seed, count) {
  const random = randomFrom(`tickets ${seed}`);
  const draw = {
    order: () => `${random.pick([..."ABDKMRTW"])}${random.between(1000, 9999)}`,
    refund: () => `${random.between(8, 240)}${random.pick(["", "", ".50", ".95", ".25"])}`,
    city: () => random.pick(CITIES),
  };
  return Array.from({ length: count }, () => {
    const [voice, layOut] = random.pick(LAYOUTS);
    const say = (phrases, value) =>
      random
        .pick(phrases)
        .replace("X", value)
        .replace("GOODS", random.pick(GOODS))
        .replace("FAULT", random.pick(FAULTS));
    const truth = {};
    const parts = Object.entries(voice).map(([field, [statements, decoys]]) => {
      truth[field] = draw[field]();
      const decoy = draw[field]();
      const mention = decoy !== truth[field] && random.chance(0.5) ? [say(decoys, decoy)] : [];
      return random.shuffled([say(statements, truth[field]), ...mention]).join(" ");
    });
    return { item: layOut(random.shuffled(parts)), truth: { ...truth, refund: Number(truth.refund) } };
  });
}
