package io.weft.cli.measure;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.Connection;
import io.weft.Grid;
import io.weft.Node;
import io.weft.Weft;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class DataCheckTest {
  @Test
  void theLargeDirectWritesAreOfTheKindThatAFabricSendsInPlace() throws Exception {
    List<Integer> inPlaceKib = new CopyOnWriteArrayList<>();
    try (Grid grid = Weft.localGrid();
        Connection echo = grid.join("a").connect(grid.join("b").name(), Node.PING_SERVICE)) {
      InvocationHandler recorder =
          (_, method, arguments) -> {
            if (method.getName().equals("setWriteTimeout")) {
              throw new AssertionError("a write with a timeout is copied");
            }
            if (method.getName().equals("write")
                && arguments[0] instanceof ByteBuffer source
                && source.isDirect()
                && source.remaining() >= 256 << 10
                && !Thread.currentThread().isVirtual()) {
              inPlaceKib.add(source.remaining() >> 10);
            }
            return method.invoke(echo, arguments);
          };
      Class<?>[] type = {Connection.class};

      DataCheck.run((Connection) Proxy.newProxyInstance(type[0].getClassLoader(), type, recorder));
    }

    assertEquals(List.of(256, 512, 1024, 2048, 4096), inPlaceKib);
  }
}
