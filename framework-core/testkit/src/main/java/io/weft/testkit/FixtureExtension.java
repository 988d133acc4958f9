package io.weft.testkit;

import java.io.IOException;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/** Gives each contract class one {@link Fixture}, which its tests take as a parameter. */
final class FixtureExtension
    implements BeforeAllCallback, AfterEachCallback, AfterAllCallback, ParameterResolver {
  private static final Namespace NAMESPACE = Namespace.create(FixtureExtension.class);

  @Override
  public void beforeAll(ExtensionContext context) throws IOException {
    var contract = (AssemblyContract) context.getRequiredTestInstance();
    context.getStore(NAMESPACE).put(Fixture.class, new Fixture(contract));
  }

  @Override
  public void afterEach(ExtensionContext context) {
    fixture(context).cleanUp();
  }

  @Override
  public void afterAll(ExtensionContext context) throws IOException {
    Fixture fixture = context.getStore(NAMESPACE).remove(Fixture.class, Fixture.class);
    if (fixture != null) {
      fixture.close();
    }
  }

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return parameter.getParameter().getType() == Fixture.class;
  }

  @Override
  public Fixture resolveParameter(ParameterContext parameter, ExtensionContext context) {
    return fixture(context);
  }

  private static Fixture fixture(ExtensionContext context) {
    return context.getStore(NAMESPACE).get(Fixture.class, Fixture.class);
  }
}
