// A known call tree: main -> run -> interpreted -> compiled -> folded -> heavy or light -> spin. The test tells
// the JVM never to compile `interpreted`, and to inline only `folded`. Once that is done it prints "ready" and
// reads a line. Then "java Tree MILLISECONDS ROUNDS" uses that much CPU time, and "java Tree wait" blocks in the tree.
import java.lang.management.ManagementFactory;

public class Tree {
    static int rounds = 100000, total;
    static int blocksEvery = 2, calls;
    static boolean isWarm;

    static void readLine() {
        try {
            for (int letter = 0; letter >= 0 && letter != '\n';)
                letter = System.in.read();
        } catch (java.io.IOException ignored) {
        }
    }

    static void block() {
        if (!isWarm)
            return;
        System.out.println("waiting");
        readLine();
        System.out.println("woken");
        readLine();
        System.exit(0);
    }

    static int spin(int count) {
        int sum = 0;
        for (int i = 0; i < count; i++)
            sum = sum * 31 + (i ^ sum >> 3);
        if (blocksEvery != 0 && ++calls % blocksEvery == 0)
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
        // They take each branch, since the JVM would throw away compiled code on reaching a branch that is new to it.
        for (int i = 0; i < 20000; i++) {
            rounds = 1 + i % 64;
            blocksEvery = i % 3;
            interpreted(2);
        }
        rounds = wanted;
        blocksEvery = shouldWait ? 1 : 0;
        isWarm = true;
        ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        System.out.println("ready");
        readLine();
        run(shouldWait ? 0 : Long.parseLong(arguments[0]));
    }
}
