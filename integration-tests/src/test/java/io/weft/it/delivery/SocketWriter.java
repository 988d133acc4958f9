package io.weft.it.delivery;

import io.weft.sockets.WeftSocketFactory;
import java.io.IOException;
import java.io.OutputStream;

/** Writes one {@link DeliveryCase} to a Weft socket, and returns from {@code main}. */
final class SocketWriter {
  private SocketWriter() {}

  public static void main(String[] args) throws IOException {
    DeliveryCase plan = DeliveryCase.parse(args[0]);
    String host = CaseReader.NAME + "." + DeliveryLabTest.SITE + ".weft";
    OutputStream out =
        new WeftSocketFactory().createSocket(host, CaseReader.PORT).getOutputStream();
    plan.announce(out);
    out.write(plan.payload());
    out.flush();
  }
}
