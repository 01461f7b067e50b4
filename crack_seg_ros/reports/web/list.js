// A table that sorts, and holds one page of its rows at a time.
const PAGE_ROWS = 15, PRINTED_ROWS = 500;
const collator = new Intl.Collator("en", {numeric: true});

class List {
  /** A column has a `key`, a `heading`, and maybe `decimals`, an `order` of values or a `show`. */
  constructor(card, kind, columns) {
    Object.assign(this, {kind, columns, rows: [], first: 0, size: PAGE_ROWS, sorting: [columns[0], 1]});
    this.status = card.querySelector(".pager [role=status]");
    this.turners = card.querySelectorAll(".pager button");
    this.turners.forEach((button, index) => button.onclick = () => this.turnTo(this.first + (2 * index - 1) * PAGE_ROWS));
    this.headings = columns.map(column => element("th", {scope: "col", className: alignment(column)},
      element("button", {onclick: () => this.sortBy(column)}, column.heading)));
    this.body = element("tbody");
    card.querySelector("table").append(element("thead", {}, element("tr", {}, ...this.headings)), this.body);
  }

  sortBy(column) {
    this.sorting = [column, column === this.sorting[0] ? -this.sorting[1] : 1];
    this.show(this.rows);
  }

  show(rows) {
    const [{key, order}, sign] = this.sorting, value = row => order ? order.indexOf(row[key]) : row[key];
    const compare = (a, b) => typeof a === "string" ? collator.compare(a, b) : a - b;
    const isEmpty = row => row[key] == null || row[key] === "";
    const filled = rows.filter(row => !isEmpty(row)).sort((a, b) => sign * compare(value(a), value(b)));
    this.rows = [...filled, ...rows.filter(isEmpty)];
    this.turnTo(0);
  }

  turnTo(index) {
    this.first = index - index % PAGE_ROWS;
    this.draw();
  }

  choose(row) {
    const index = this.rows.indexOf(this.chosen = row);
    this.turnTo(index < 0 ? this.first : index);
  }

  draw() {
    const first = this.size === PAGE_ROWS ? this.first : 0, shown = this.rows.slice(first, first + this.size);
    this.body.replaceChildren(...shown.map(row => this.line(row)));
    this.headings.forEach((heading, index) => heading.ariaSort =
      this.columns[index] === this.sorting[0] ? (this.sorting[1] > 0 ? "ascending" : "descending") : null);
    const [from, to, all] = [first + 1, first + shown.length, this.rows.length].map(n => figure(n, 0));
    this.status.textContent = shown.length ? `${from} to ${to} of ${all}` : "None";
    this.turners[0].disabled = !first;
    this.turners[1].disabled = first + shown.length >= this.rows.length;
  }

  line(row) {
    const [{key}, ...others] = this.columns;
    const cells = others.map(column => element("td", {className: alignment(column)},
      column.show?.(row) ?? ("decimals" in column ? figure(row[column.key], column.decimals) : row[column.key] ?? "")));
    const name = element("button", {className: "link", ariaLabel: `${this.kind} ${row[key]}`}, row[key]);
    const line = element("tr", {className: row.verdict === "rejected" ? "rejected" : "", ariaCurrent: row === this.chosen},
      element("td", {}, name), ...cells);
    line.dataset[this.kind] = row[key];
    return line;
  }

  setPrinting(isPrinting) {
    this.size = isPrinting ? PRINTED_ROWS : PAGE_ROWS;
    this.draw();
  }
}

const alignment = column => "decimals" in column ? "" : "text";
