package io.weft.corba;

import org.jacorb.orb.etf.ProfileBase;
import org.jacorb.orb.iiop.IIOPFactories;
import org.jspecify.annotations.Nullable;
import org.omg.ETF.Connection;
import org.omg.ETF.Listener;
import org.omg.ETF.Profile;
import org.omg.IOP.TaggedComponentSeqHolder;
import org.omg.IOP.TaggedProfileHolder;

/**
 * IIOP on the grid, in place of JacORB's own. To use it, set the ORB's property {@value #PROPERTY}
 * to the name of this class.
 *
 * <p>The ORB then serves on the {@link io.weft.support.ProcessNode}, and its references carry that
 * node's {@code NAME.SITE.weft}. It calls such references, and those with a virtual address,
 * through the grid, and all others by TCP.
 */
public final class GridTransport extends IIOPFactories {
  /** The property that names an ORB's transports. */
  public static final String PROPERTY = "jacorb.transport.factories";

  /** Below JacORB's own, so that its settings for logging apply. */
  static final String LOGGER = "org.jacorb.weft";

  /** For JacORB, which creates it by name. */
  public GridTransport() {}

  @Override
  public ProfileBase demarshal_profile(
      TaggedProfileHolder tagged, TaggedComponentSeqHolder components) {
    GridProfile profile = GridProfile.read(tagged.value.profile_data);
    if (profile == null) {
      return super.demarshal_profile(tagged, components);
    }
    configureResult(profile);
    components.value = profile.getComponents().asArray();
    return profile;
  }

  @Override
  public @Nullable Profile decode_corbaloc(String address) {
    GridProfile profile = GridProfile.parse(address);
    if (profile == null) {
      return super.decode_corbaloc(address);
    }
    configureResult(profile);
    return profile;
  }

  @Override
  protected Connection create_connection_internal() {
    return new GridClientConnection();
  }

  @Override
  protected Listener create_listener_internal() {
    return new GridListener();
  }
}
