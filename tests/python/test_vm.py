"""Whole machines from Python."""

import unittest
from pathlib import Path

import clew
import machines

GUEST = clew.vm.Snapshot(machines.snapshot())
CLIENT = machines.build_guest("vm_client.c")


class Machines(unittest.TestCase):
    def test_an_answer_is_saved_and_confirmed(self):
        found = GUEST.solve(CLIENT, ["@sym:2"], find="accept_word", jobs=1, no_confirm=True, output="answer")
        self.assertEqual((found.inputs.args, found.qemu), ([b"ok"], None))
        self.assertEqual(clew.vm.confirm(found).status, "found")
        self.assertEqual(GUEST.run(CLIENT, found.inputs.args).output, b"accepted\n")

    def test_a_plugin_sees_the_program_and_the_kernel(self):
        class Watch(clew.Plugin):
            sees_all_code = True
            calls, opened = set(), []

            def places(self):
                return {"do_sys_openat2": lambda path: self.opened.append(path.function(path.pc))}

            def on_system_call(self, path, name, arguments):
                self.calls.add(name)

        watch = Watch()
        result = GUEST.explore(CLIENT, plugin=watch, jobs=1)
        self.assertEqual((result.status, result.bugs), ("complete", []))
        self.assertLessEqual({"execve", "openat", "write", "exit_group"}, watch.calls)
        self.assertEqual(set(watch.opened), {"do_sys_openat2"})

    def test_a_contract_fails_an_allocation_in_the_kernel(self):
        options = {"command": "echo | cat", "find_output": "pipe", "jobs": 1}
        self.assertEqual(GUEST.solve(**options).status, "unreachable")
        failing = clew.Contract("alloc_pipe_info", returns=0)
        relaxed = GUEST.solve(**options, unit="create_pipe_files", consistency="lc", contract=failing)
        self.assertEqual((relaxed.status, len(relaxed.injected)), ("candidate", 1))

    def test_a_driver_is_tested_and_recovered(self):
        options = {"snapshot": GUEST.folder, "tries": 1}
        self.assertIn("esb_probe", clew.driver("i6300esb", **options).entry_points)
        recovered = clew.reverse("i6300esb", output="esb", **options)
        self.assertIn(("bar0", 0xC), {(one.space, one.offset) for one in recovered.registers})
        self.assertIn("esb_probe", Path("esb/driver.c").read_text())


if __name__ == "__main__":
    unittest.main()
