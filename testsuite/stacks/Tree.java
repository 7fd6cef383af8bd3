// A known call tree: main -> run -> interpreted -> compiled -> folded -> heavy or light -> spin. The test tells
// the JVM never to compile `interpreted`, and to inline only `folded`. "java Tree MILLISECONDS" uses that much CPU
// time. "java Tree wait" then blocks in the tree.
import java.lang.management.ManagementFactory;

public class Tree {
    static int rounds = 100000, total;
    static volatile boolean waits;

    static synchronized void block() {
        System.out.println("waiting");
        try {
            Tree.class.wait();
        } catch (InterruptedException ignored) {
        }
    }

    static int spin(int count) {
        int sum = 0;
        for (int i = 0; i < count; i++)
            sum = sum * 31 + (i ^ sum >> 3);
        if (waits)
            block();
        return sum;
    }

    static int heavy() { return spin(3 * rounds) + 1; }
    static int light() { return spin(rounds) + 1; }
    static int folded() { return heavy() + light(); }
    static void compiled(int times) { for (int i = 0; i < times; i++) total += folded(); }
    static void interpreted(int times) { compiled(times); }

    static void run(long milliseconds) {
        long end = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() + milliseconds * 1000000;
        do
            interpreted(1000000 / rounds);
        while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < end);
    }

    public static void main(String[] arguments) {
        boolean shouldWait = arguments[0].equals("wait");
        // Many cheap calls get the tree compiled at once.
        int wanted = arguments.length > 1 ? Integer.parseInt(arguments[1]) : rounds;
        rounds = 1;
        for (int i = 0; i < 20000; i++)
            interpreted(2);
        rounds = wanted;
        waits = shouldWait;
        run(shouldWait ? 0 : Long.parseLong(arguments[0]));
    }
}
