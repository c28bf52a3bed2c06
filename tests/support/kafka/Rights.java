import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/** BROKERS, and then rights to give, each as "USER OPERATION RESOURCE_TYPE NAME_PREFIX". */
public class Rights {
  public static void main(String[] words) throws Exception {
    List<AclBinding> rights = new ArrayList<>();
    for (String right : List.of(words).subList(1, words.length)) {
      String[] parts = right.split(" ");
      var resource = new ResourcePattern(ResourceType.valueOf(parts[2]), parts[3], PatternType.PREFIXED);
      var operation = AclOperation.valueOf(parts[1]);
      var entry = new AccessControlEntry("User:" + parts[0], "*", operation, AclPermissionType.ALLOW);
      rights.add(new AclBinding(resource, entry));
    }
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", words[0]))) {
      admin.createAcls(rights).all().get();
      // The broker learns of them a moment after the controller.
      while (!admin.describeAcls(AclBindingFilter.ANY).values().get().containsAll(rights)) Thread.sleep(20);
    }
  }
}
