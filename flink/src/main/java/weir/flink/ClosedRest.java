package weir.flink;

import java.util.Map;
import java.util.Optional;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.runtime.io.network.netty.InboundChannelHandlerFactory;
import org.apache.flink.shaded.netty4.io.netty.channel.ChannelHandler;
import org.apache.flink.shaded.netty4.io.netty.channel.ChannelHandlerContext;
import org.apache.flink.shaded.netty4.io.netty.channel.SimpleChannelInboundHandler;

/**
 * Keeps the mini-cluster's REST port from answering, unless the user has chosen that port. Flink cannot leave
 * it out, and it would let any user of the machine run code in this process.
 */
public final class ClosedRest implements InboundChannelHandlerFactory {
  static final String IS_LOCAL = "weir.is-local";
  static final String ANY_PORT = "0";

  @Override
  public int priority() {
    return Integer.MAX_VALUE;
  }

  @Override
  public Optional<ChannelHandler> createHandler(Configuration settings, Map<String, String> headers) {
    if (!settings.containsKey(IS_LOCAL) || !ANY_PORT.equals(settings.get(RestOptions.BIND_PORT))) {
      return Optional.empty();
    }
    return Optional.of(new SimpleChannelInboundHandler<Object>() {
      @Override
      protected void channelRead0(ChannelHandlerContext connection, Object request) {
        connection.close();
      }
    });
  }
}
