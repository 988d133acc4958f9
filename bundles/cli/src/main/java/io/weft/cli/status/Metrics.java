package io.weft.cli.status;

import java.util.Map;

/** Writes the text format of Prometheus. Every name gets the prefix {@code weft_}. */
public final class Metrics {
  private final StringBuilder text = new StringBuilder();

  Metrics() {}

  void counter(String name, String help, long value) {
    head(name + "_total", "counter", help);
    sample(name + "_total", value);
  }

  void gauge(String name, String help, long value) {
    head(name, "gauge", help);
    sample(name, value);
  }

  /** Adds a series for each key. The keys are sites or fixed words, so none needs escaping. */
  void gauge(String name, String help, String label, Map<String, Long> values) {
    head(name, "gauge", help);
    values.forEach((key, value) -> sample(name + "{" + label + "=\"" + key + "\"}", value));
  }

  private void head(String name, String type, String help) {
    text.append("# HELP weft_%s %s\n# TYPE weft_%s %s\n".formatted(name, help, name, type));
  }

  private void sample(String series, long value) {
    text.append("weft_").append(series).append(' ').append(value).append('\n');
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
