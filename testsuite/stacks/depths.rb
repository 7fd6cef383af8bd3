# Descends through methods, blocks and C functions until `caller` has each of the given lengths, and there prints
# that and calls getppid, for a probe to take the same stack.
$stdout.sync = true

# From Ruby 3.4 on, `caller` has other quotes and names the class.
def frames(lines) = lines.map { |line| line.sub(/in '(.* in )?(?:[\w:]+[#.])?(.*)'/, "in `\\1\\2'") }

def mark
  puts([*frames(caller(0)), "end"].join("\n")) || Process.ppid
end

def descend(left)
  if left == 2
    mark
  elsif left > 4 && left % 7 == 0
    [1].each { descend(left - 3) }
  elsif left > 4 && left % 11 == 0
    1.times do
      descend(left - 3)
    end
  else
    descend(left - 1)
  end
end

# Long enough for every part of the index of its lines.
eval("def long(depth)\n#{"  depth += 0\n" * 300}  descend(depth - caller(0).size)\nend", binding, "generated.rb", 1)

ARGV.each { |depth| long(Integer(depth)) }
Thread.new { Fiber.new { long(12) }.resume }.join

# Other kinds of frame.
class Odd
  define_method(:made) { [1].each_with_index.map { tap { long(30) } } }
  def method_missing(*) = (raise "x" rescue send(:made))
  loop { break new.absent }
end
