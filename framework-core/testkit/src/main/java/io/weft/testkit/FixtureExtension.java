package io.weft.testkit;

import io.weft.spi.Assembly;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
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
    Map<String, String> variables = new HashMap<>(Map.of("no_proxy", "*"));
    variables.put("WEFT_ASSEMBLY", Assembly.parse(contract.assembly()).toString());
    variables.put("WEFT_INTERFACES", contract.interfaces());
    contract.plugins().ifPresent(folder -> variables.put("WEFT_PLUGINS", folder.toString()));
    contract.siteFile().ifPresent(file -> variables.put("WEFT_SITE_FILE", file.toString()));
    var fixture = new Fixture(variables, contract::java, contract.throughSecondJvm());
    context.getStore(NAMESPACE).put(Fixture.class, fixture);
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
