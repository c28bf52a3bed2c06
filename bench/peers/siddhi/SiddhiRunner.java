import io.siddhi.core.SiddhiAppRuntime;
import io.siddhi.core.SiddhiManager;
import io.siddhi.core.event.Event;
import io.siddhi.core.stream.input.InputHandler;
import io.siddhi.core.stream.output.StreamCallback;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Runs Siddhi queries from Trades into Results, on the caller's thread, over events that are built beforehand from
 * the CSV file that is its argument. Each line of input is a request, with tabs between its fields. It sends the
 * first EVENTS, with BATCH of them in each call.
 *
 * <pre>
 * write EVENTS BATCH QUERY FILE    writes the results as CSV
 * time EVENTS BATCH QUERY          only counts them, and tells what that cost
 * </pre>
 */
public final class SiddhiRunner {
    private static final String TRADES = "define stream Trades (t long, symbol string, price double, volume long);";

    private final SiddhiManager manager = new SiddhiManager();
    private final Event[] trades;

    private SiddhiRunner(Path file) throws Exception {
        try (Stream<String> lines = Files.lines(file)) {
            trades = lines.map(SiddhiRunner::parse).toArray(Event[]::new);
        }
    }

    public static void main(String[] arguments) throws Exception {
        Requests.serve(new SiddhiRunner(Path.of(arguments[0]))::answer);
    }

    /** Interned symbols keep their hash codes and compare by address. */
    private static Event parse(String line) {
        String[] fields = line.split(",");
        long time = Long.parseLong(fields[0]);
        Object[] data = {time, fields[1].intern(), Double.valueOf(fields[2]), Long.valueOf(fields[3])};
        return new Event(time, data);
    }

    private Map<String, Object> answer(List<String> request) throws Exception {
        int count = Integer.parseInt(request.get(1));
        int batch = Integer.parseInt(request.get(2));
        if (request.get(0).equals("time")) {
            return run(request.get(3), count, batch, result -> {});
        }
        try (PrintWriter file = new PrintWriter(Files.newBufferedWriter(Path.of(request.get(4))))) {
            return run(request.get(3), count, batch, result -> file.println(
                    Arrays.stream(result.getData()).map(String::valueOf).collect(Collectors.joining(","))));
        }
    }

    private Map<String, Object> run(String query, int count, int batch, Consumer<Event> sink) throws Exception {
        SiddhiAppRuntime app = manager.createSiddhiAppRuntime(TRADES + query + ";");
        long[] results = {0};
        app.addCallback("Results", new StreamCallback() {
            @Override
            public void receive(Event[] events) {
                results[0] += events.length;
                for (Event event : events) {
                    sink.accept(event);
                }
            }
        });
        InputHandler input = app.getInputHandler("Trades");
        app.start();
        Meter meter = new Meter();
        for (int at = 0; at < count; at += batch) {
            if (batch == 1) {
                input.send(trades[at]);
            } else {
                input.send(Arrays.copyOfRange(trades, at, Math.min(at + batch, count)));
            }
        }
        Map<String, Object> cost = meter.read();
        cost.put("results", results[0]);
        app.shutdown();
        return cost;
    }
}
