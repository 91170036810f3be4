// Where the data of a 2-D panel lies on the screen, by plotly's ranges and our fixed margins.

class View {
  // `home` holds the ranges before any zoom.
  constructor(plot, home) {
    const {margin, xaxis, yaxis} = plot.layout;
    this.left = margin.l;
    this.top = margin.t;
    this.width = plot.clientWidth - margin.l - margin.r;
    this.height = plot.clientHeight - margin.t - margin.b;
    this.xRange = [...xaxis.range];
    this.yRange = [...yaxis.range];
    this.key = [this.width, this.height, ...this.xRange, ...this.yRange].join();

    const span = ([low, high]) => high - low;
    const shareAlong = (type, range) => value =>
      ((type === "log" ? Math.log10(value) : value) - range[0]) / span(range);
    this.across = shareAlong(xaxis.type, this.xRange);
    this.up = shareAlong(yaxis.type, this.yRange);
    this.pixelsPerUnit = this.width / span(this.xRange);
    this.zoom = Math.max(span(home.x) / span(this.xRange), span(home.y) / span(this.yRange));
  }

  x(layer, row) {
    return this.width * this.across(layer.xy[2 * row]);
  }

  y(layer, row) {
    return this.height * (1 - this.up(layer.xy[2 * row + 1]));
  }

  shows(layer, row) {
    const x = this.x(layer, row);
    const y = this.y(layer, row);
    return x >= 0 && x <= this.width && y >= 0 && y <= this.height;
  }
}
