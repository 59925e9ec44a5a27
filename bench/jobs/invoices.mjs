// Invoices with known answers. Each also names the customer, and half the time an order number or a second amount.
import { randomFrom } from "../horizon/random.mjs";

const NAMES = "Ashgrove Bellweather Corvid Dunmore Eastlake Foxley Granholm Hollis Ivers Juniper Kestner Müller".split(
  " ",
);
const TRADES = ["Printing", "Freight", "Electrical Ltd", "Catering", "Timber Co", "Software", "& Sons", "Cleaning"];
const BUYERS = [
  "Northgate School",
  "Pier Nine Studio",
  "Oakfield Clinic",
  "Vela Sports",
  "Redwater Farm",
  "Café Lumen",
];
const GOODS = ["Site visit", "Materials", "Labour", "Monthly service", "Spare parts", "Transport", "Installation"];

const dollars = (cents) => `$${(cents / 100).toLocaleString("en-US", { minimumFractionDigits: 2 })}`;
const euros = (cents) => `${(cents / 100).toLocaleString("de-DE", { minimumFractionDigits: 2 })} EUR`;
const plain = (cents) => (cents / 100).toFixed(2);

/** None of these is the layout of an example or a sample in the template. A line that is false is left out. */
const LAYOUTS = [
  (v, m = dollars) => [
    v.supplier,
    `INVOICE NO. ${v.number}`,
    `Bill to: ${v.buyer}`,
    v.order && `Purchase order: ${v.order}`,
    ...v.lines.map(([what, cents]) => `${what.padEnd(18)}${m(cents)}`),
    `Before tax        ${m(v.net)}`,
    `Sales tax ${v.rate}%     ${m(v.tax)}`,
    `Amount payable    ${m(v.total)}`,
    v.other && `Last month's payment of ${m(v.other)} was received.`,
  ],
  (v, m = dollars) => [
    `Subject: Invoice ${v.number}`,
    `Hello ${v.buyer},`,
    `Please pay ${m(v.total)} for the ${v.lines[0][0].toLowerCase()}${v.order ? ` on order ${v.order}` : ""}.`,
    `That is ${m(v.net)} plus ${m(v.tax)} in tax.`,
    v.other && `Our first estimate was ${m(v.other)}.`,
    `Accounts, ${v.supplier}`,
  ],
  (v, m = euros) => [
    `Customer: ${v.buyer}`,
    `Seller: ${v.supplier}`,
    v.order && `Your reference: ${v.order}`,
    `Invoice number: ${v.number}`,
    `Net: ${m(v.net)}`,
    `VAT at ${v.rate}%: ${m(v.tax)}`,
    `Gross: ${m(v.total)}`,
    v.other && `Credit limit: ${m(v.other)}`,
  ],
  (v, m = plain) => [
    `${v.supplier} | Tax invoice #${v.number}${v.order ? ` | PO ${v.order}` : ""}`,
    `Sold to ${v.buyer}`,
    "| Item | Amount |",
    ...v.lines.map(([what, cents]) => `| ${what} | ${m(cents)} |`),
    `| Total excl. tax | ${m(v.net)} |`,
    `| Tax | ${m(v.tax)} |`,
    `| Total incl. tax | ${m(v.total)} |`,
    v.other && `A late fee of ${m(v.other)} applies after 30 days.`,
  ],
  (v, m = dollars) => [
    `AMOUNT DUE ${m(v.total)}`,
    `Includes GST of ${m(v.tax)} on ${m(v.net)}`,
    v.other && `Spent with us this year: ${m(v.other)}`,
    `Account: ${v.buyer}${v.order ? `, job ${v.order}` : ""}`,
    `Make payment to ${v.supplier}, quoting invoice ${v.number}.`,
  ],
];

/** Each is `{ text, truth: { supplier, number, net, tax, total } }`. A smaller count gives the first of the same. */
export function invoices(seed, count) {
  const { pick, between, chance, shuffled } = randomFrom(`invoices ${seed}`);
  return Array.from({ length: count }, () => {
    const lines = shuffled(GOODS)
      .slice(0, 2)
      .map((what) => [what, between(20, 1900) * 100 + pick([0, 0, 50, 80])]);
    const net = lines[0][1] + lines[1][1];
    const rate = pick([5, 10, 19, 20]);
    const tax = Math.round((net * rate) / 100);
    const supplier = `${pick(NAMES)} ${pick(TRADES)}`;
    const number = `${pick(["", "INV-", "2026/", "R"])}${between(10000, 99999)}`;
    const decoys = {
      buyer: pick(BUYERS),
      order: chance(0.5) && `${pick(["", "B-"])}${between(1000, 9999)}`,
      other: chance(0.5) && between(30, 4000) * 100,
    };
    const text = pick(LAYOUTS)({ supplier, number, lines, net, rate, tax, total: net + tax, ...decoys });
    return {
      text: `${text.filter(Boolean).join("\n")}\n`,
      truth: { supplier, number, net: net / 100, tax: tax / 100, total: (net + tax) / 100 },
    };
  });
}
