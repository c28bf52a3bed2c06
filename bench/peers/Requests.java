import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Answers each line of input, whose fields have tabs between them, with a line of JSON or of error. */
final class Requests {
    interface Handler {
        /** The answer's values are numbers and booleans. */
        Map<String, Object> answer(List<String> request) throws Exception;
    }

    static void serve(Handler handler) throws IOException {
        PrintStream answers = System.out;
        System.setOut(System.err); // a peer's logging must not pass for an answer
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            try {
                answers.println(handler.answer(List.of(line.split("\t"))).entrySet().stream()
                        .map(entry -> '"' + entry.getKey() + "\": " + entry.getValue())
                        .collect(Collectors.joining(", ", "{", "}")));
            } catch (Exception failure) {
                Throwable cause = failure;
                while (cause.getCause() != null) {
                    cause = cause.getCause();
                }
                answers.println(cause.toString().replace('\n', ' '));
            }
        }
        System.exit(0);
    }
}
