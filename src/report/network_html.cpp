// Draws the topology, with a path on it.
#include "base/text.h"
#include "report/network.h"
#include "report/page.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <fmt/core.h>
#include <map>
#include <set>

namespace clew::net {
namespace {

using Point = std::complex<double>;

/// Of a larger network, only the devices nearest to the path are drawn.
constexpr size_t most_boxes = 60;
constexpr double width = 720, margin = 64, radius = 13;

class Drawing {
public:
  explicit Drawing(const Network& network) : network_(network), neighbours_(network.boxes.size()) {
    for (const Port& port : network.ports)
      for (const PortId peer : port.links) {
        const BoxId other = network.ports[peer].box;
        if (other != port.box) neighbours_[port.box].insert(other), neighbours_[other].insert(port.box);
      }
  }

  std::string svg(const Path* path) {
    choose(path);
    std::string markup;
    for (const auto& [box, at] : places_)
      for (const BoxId other : neighbours_[box])
        if (other > box && places_.contains(other))
          markup += fmt::format(R"(<path d="M{}L{}" stroke="#8886"/>)", text_of(at), text_of(places_[other]));
    std::map<BoxId, const char*> colours;
    if (path) markup += arrows(*path, colours);
    for (const auto& [box, at] : places_)
      markup += fmt::format(
          R"(<circle cx="{0:.0f}" cy="{1:.0f}" r="{2}" fill="{3}" stroke="#888"><title>{4}</title></circle>)"
          R"(<text x="{0:.0f}" y="{5:.0f}" text-anchor="middle" stroke="Canvas" stroke-width="3" paint-order="stroke">{6}</text>)",
          at.real(), at.imag(), radius, colours.contains(box) ? colours[box] : "Canvas",
          html(escaped(network_.boxes[box].kind)), at.imag() + radius + 14,
          html(escaped(network_.boxes[box].name)));
    const size_t hidden = network_.boxes.size() - places_.size();
    return fmt::format(
        "<svg viewBox=\"0 0 {} {:.0f}\" role=\"img\">{}</svg>{}\n", width, height_, markup,
        hidden == 0 ? "" : fmt::format("<p>{} devices further from the path are not drawn.</p>", hidden));
  }

private:
  static std::string text_of(Point point) { return fmt::format("{:.1f} {:.1f}", point.real(), point.imag()); }

  /// Arrows bend to their left, so that the way back is apart from the way there.
  std::string arrows(const Path& path, std::map<BoxId, const char*>& colours) {
    std::string markup;
    unsigned number = 0;
    for (const Leg& leg : path.legs) {
      const char* colour = leg.fate == Fate::Left || leg.fate == Fate::Delivered ? "#2da44e" : "#e5534b";
      for (size_t i = 0; i < leg.hops.size(); ++i) {
        const BoxId box = network_.ports[leg.hops[i].in].box,
                    before = network_.ports[leg.hops[i == 0 ? 0 : i - 1].in].box;
        colours[box] = i + 1 == leg.hops.size() ? colour : "#9bc4f5";
        if (box == before) continue;
        const Point from = places_[before], to = places_[box];
        const Point along = (to - from) / std::max(std::abs(to - from), 1e-6), left = along * Point(0, -1);
        const Point bend = (from + to) / 2.0 + left * 22.0, heading = (to - bend) / std::abs(to - bend);
        const Point tip = to - heading * radius, base = tip - heading * 11.0, side = heading * Point(0, 5),
                    label = bend + left * (std::abs(to - from) < 90 ? 14.0 : 0.0) + Point(0, 4);
        markup += fmt::format(
            R"(<path d="M{1}Q{2} {3}" fill="none" stroke="{0}" stroke-width="2.5"/><path d="M{4}L{5}L{6}Z" fill="{0}"/>)"
            R"(<text x="{7:.0f}" y="{8:.0f}" text-anchor="middle" font-weight="bold">{9}</text>)",
            colour, text_of(from), text_of(bend), text_of(base), text_of(tip), text_of(base + side),
            text_of(base - side), label.real(), label.imag(), ++number);
      }
    }
    return markup;
  }

  void choose(const Path* path) {
    std::vector<BoxId> boxes;
    const auto add = [&](BoxId box) {
      if (std::ranges::find(boxes, box) == boxes.end()) boxes.push_back(box);
    };
    if (path)
      for (const Leg& leg : path->legs)
        for (const Hop& hop : leg.hops) add(network_.ports[hop.in].box);
    for (size_t i = 0; i < boxes.size(); ++i)
      for (const BoxId other : neighbours_[boxes[i]])
        if (boxes.size() < most_boxes) add(other);
    for (BoxId box = 0; box < network_.boxes.size() && boxes.size() < most_boxes; ++box) add(box);
    std::sort(boxes.begin(), boxes.end());
    if (boxes != drawn_) lay_out(drawn_ = boxes);
  }

  /// Stress majorisation: the distance on the page approaches the number of hops.
  void lay_out(const std::vector<BoxId>& boxes) {
    const size_t count = boxes.size();
    std::vector hops(count, std::vector<double>(count, std::max(2.0, std::sqrt(count) * 2)));
    for (size_t a = 0; a < count; ++a)
      for (size_t b = 0; b < count; ++b)
        if (a == b || neighbours_[boxes[a]].contains(boxes[b])) hops[a][b] = a == b ? 0 : 1;
    for (size_t via = 0; via < count; ++via)
      for (size_t a = 0; a < count; ++a)
        for (size_t b = 0; b < count; ++b) hops[a][b] = std::min(hops[a][b], hops[a][via] + hops[via][b]);
    std::vector<Point> points;
    for (size_t a = 0; a < count; ++a) points.push_back(std::polar(2.0, 2 * M_PI * a / count + M_PI));
    for (unsigned round = 0; round < 200 && count > 1; ++round)
      for (size_t a = 0; a < count; ++a) {
        Point sum;
        double weights = 0;
        for (size_t b = 0; b < count; ++b) {
          if (a == b) continue;
          const Point away = points[a] - points[b];
          const double distance = std::max(std::abs(away), 1e-3),
                       weight = 1 / (hops[a][b] * hops[a][b]) + 0.1 / (distance * distance);
          sum += weight * (points[b] + away / distance * hops[a][b]);
          weights += weight;
        }
        points[a] = sum / weights;
      }
    fit(boxes, points);
  }

  /// Turns the longest axis level, and scales to the page.
  void fit(const std::vector<BoxId>& boxes, std::vector<Point> points) {
    Point centre, spread;
    for (const Point point : points) centre += point / static_cast<double>(points.size());
    for (const Point point : points) spread += (point - centre) * (point - centre);
    double across = 1e-3, down = 1e-3;
    for (Point& point : points) {
      point = (point - centre) * std::polar(1.0, -std::arg(spread) / 2);
      across = std::max(across, std::abs(point.real()));
      down = std::max(down, std::abs(point.imag()));
    }
    const double scale = std::min((width / 2 - margin) / across, 180.0), tall = std::min(scale, 200 / down);
    height_ = 2 * down * tall + 1.5 * margin;
    places_.clear();
    for (size_t i = 0; i < boxes.size(); ++i)
      places_[boxes[i]] = {width / 2 + points[i].real() * scale, height_ / 2 + points[i].imag() * tall};
  }

  const Network& network_;
  std::vector<std::set<BoxId>> neighbours_;
  std::vector<BoxId> drawn_;
  std::map<BoxId, Point> places_;
  double height_ = 0;
};

} // namespace

std::string to_html(const Network& network, const std::string& title, const std::string& text,
                    const std::vector<std::pair<std::string, Path>>& paths) {
  Drawing drawing(network);
  HtmlPage page(title);
  std::string figures;
  for (const auto& [caption, path] : paths)
    figures += fmt::format("<h3>{}</h3>{}<pre>{}</pre>\n", html(escaped(caption)), drawing.svg(&path),
                           html(to_text(network, path)));
  page.add("topology", "Topology", paths.empty() ? drawing.svg(nullptr) : figures);
  page.add("answer", "Answer", fmt::format("<pre>{}</pre>", html(text)));
  return page.finish(text.substr(0, text.find('\n')));
}

} // namespace clew::net
