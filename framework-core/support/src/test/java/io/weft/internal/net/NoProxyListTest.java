package io.weft.internal.net;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetSocketAddress;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NoProxyListTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''                  | login           | false
          *                   | 10.0.0.1        | true
          a, LOGIN ,b         | Login           | true
          example.org         | a.b.example.org | true
          .example.org        | example.org.    | true
          *.example.org       | a.example.org   | true
          example.org         | anexample.org   | false
          login:443           | login           | true
          login:80            | login           | false
          10.0.0.1            | 10.0.0.1        | true
          0.0.1               | 10.0.0.1        | false
          172.16.0.0/12       | 172.31.255.1    | true
          172.16.0.0/12       | 172.32.0.1      | false
          10.0.0.0/33         | 10.0.0.0        | false
          0.0.0.0/0           | ::1             | false
          ::1                 | 0:0:0:0:0:0:0:1 | true
          [::1]:443           | ::1             | true
          fd00::/8            | fd12::7         | true
          127.0.0.0/8         | localhost       | false
          """)
  void matchesAsNoProxyDoes(String list, String host, boolean direct) {
    assertEquals(
        direct, new NoProxyList(list).contains(InetSocketAddress.createUnresolved(host, 443)));
  }

  @Property(seed = "3", tries = 500)
  void nonsenseHidesNoOtherEntry(
      @ForAll @Chars({'1', '9', 'f', '.', ':', '/', '[', ']', '%', ','}) @StringLength(max = 20)
          String nonsense) {
    NoProxyList list = new NoProxyList(nonsense + ",10.0.0.0/8");

    assertTrue(list.contains(InetSocketAddress.createUnresolved("10.1.2.3", 1)));
  }
}
