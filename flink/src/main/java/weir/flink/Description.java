package weir.flink;

import java.util.List;
import java.util.Map;

/** What weir_plan_describe gives. It leaves out what is empty. */
record Description(int queries, int shards, List<End> streams, List<End> tables, End result,
    List<String> notices, Long memoryLimit) {
  /** A stream, a table or a sink. `variables` has the NAME of each option that is written env('NAME'). */
  record End(String name, String connector, Map<String, String> options, Map<String, String> variables,
      List<String> unsetVariables, String format, byte[] headerBase64) {
    End {
      connector = connector == null ? "" : connector;
      variables = variables == null ? Map.of() : variables;
      unsetVariables = orEmpty(unsetVariables);
      headerBase64 = headerBase64 == null ? new byte[0] : headerBase64;
    }
  }

  Description {
    streams = orEmpty(streams);
    tables = orEmpty(tables);
    notices = orEmpty(notices);
  }

  private static <T> List<T> orEmpty(List<T> list) { return list == null ? List.of() : list; }
}
