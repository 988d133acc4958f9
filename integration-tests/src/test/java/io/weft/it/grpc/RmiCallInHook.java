package io.weft.it.grpc;

import java.rmi.RemoteException;
import java.rmi.registry.LocateRegistry;
import java.util.Arrays;

/** Calls the RMI registry of {@link AllAdapters} from a shutdown hook, and prints the result. */
final class RmiCallInHook {
  private RmiCallInHook() {}

  public static void main(String[] args) {
    Runtime.getRuntime().addShutdownHook(new Thread(RmiCallInHook::call));
  }

  private static void call() {
    try {
      Thread.sleep(200); // A node that did not wait for this hook would be closed by then.
      String[] names = LocateRegistry.getRegistry("all.local.weft").list();
      System.out.println("bound: " + Arrays.toString(names));
    } catch (RemoteException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }
}
