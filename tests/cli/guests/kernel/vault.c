// A device with a password, and a way to fail for each kind of finding.
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

unsigned vault_level;
static int* volatile nowhere;

noinline long vault_open_door(void) {
  pr_err("the vault is open\n");
  return 0;
}

noinline int vault_check(const unsigned char* key, unsigned long size) {
  return size == 3 && key[0] * 3 == 0xe1 && (key[1] ^ key[0]) == 0x2e && key[2] == key[1] + 20;
}

static noinline void vault_fail(unsigned char how) {
  if (how == 'O') *nowhere = 1;
  BUG_ON(how == 'B');
  if (how == 'P') panic("the vault %s", "gives up");
}

static ssize_t vault_write(struct file* file, const char __user* from, size_t size, loff_t* offset) {
  unsigned char key[4] = {0};
  if (size > sizeof key || copy_from_user(key, from, size)) return -EINVAL;
  if (key[0] == '!') vault_fail(key[1]);
  if (vault_level == 0xc0ffee || vault_check(key, size)) vault_open_door();
  return size;
}

static const struct file_operations operations = {.owner = THIS_MODULE, .write = vault_write};
static struct miscdevice device = {.minor = MISC_DYNAMIC_MINOR, .name = "vault", .fops = &operations};
module_misc_device(device);
MODULE_LICENSE("GPL");
