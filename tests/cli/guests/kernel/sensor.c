// The driver of a made-up PCI sensor. BUGS is 0 for the correct version, and 1 or 2 for five bugs each.
#include <linux/delay.h>
#include <linux/dma-mapping.h>
#include <linux/fs.h>
#include <linux/interrupt.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

enum { IDENTITY = 0x00, STATUS = 0x04, COMMAND = 0x08, CHANNEL = 0x0c, SAMPLE = 0x10, REPORT = 0x14 };
enum { BUSY = 1, HAS_SAMPLE = 2, FAULT = 4 };
enum { RESET = 1, CALIBRATE = 2, DESCRIBE = 3 };
enum { CHANNELS = 8, NAME_SIZE = 16 };
enum { DO_CALIBRATE = _IO('s', 1), DO_TAKE = _IO('s', 2), DO_DESCRIBE = _IO('s', 3) };

struct report {
  u8 length;
  char name[255];
};

struct sensor {
  void __iomem* registers;
  struct miscdevice file;
  spinlock_t lock;
  u32* samples;
  u32 unread;
  char* name;
  struct report* report;
  dma_addr_t report_address;
};

static irqreturn_t sensor_interrupt(int irq, void* data) {
  struct sensor* sensor = data;
  u32 channel;

  if (!(ioread32(sensor->registers + STATUS) & HAS_SAMPLE)) return IRQ_NONE;
  channel = ioread8(sensor->registers + CHANNEL);
  if (BUGS != 1 && channel >= CHANNELS) return IRQ_HANDLED;
  spin_lock(&sensor->lock);
  sensor->samples[channel] = ioread32(sensor->registers + SAMPLE);
  ++sensor->unread;
  spin_unlock(&sensor->lock);
  return IRQ_HANDLED;
}

static noinline int sensor_wait(struct sensor* sensor) {
  int tries = 50;

  while (readl(sensor->registers + STATUS) & BUSY) {
    if (BUGS != 1 && --tries == 0) return -ETIMEDOUT;
    udelay(10);
  }
  return 0;
}

static noinline long sensor_calibrate(struct sensor* sensor) {
  unsigned long flags;
  long result = 0;

  spin_lock_irqsave(&sensor->lock, flags);
  writel(CALIBRATE, sensor->registers + COMMAND);
  if (BUGS == 2) msleep(1);
  if (readl(sensor->registers + STATUS) & FAULT) {
    if (BUGS == 1) return -EIO;
    result = -EIO;
  }
  spin_unlock_irqrestore(&sensor->lock, flags);
  return result;
}

static noinline long sensor_take(struct sensor* sensor) {
  u32 unread;

  if (BUGS == 0) spin_lock_irq(&sensor->lock);
  if (BUGS == 2) spin_lock(&sensor->lock);
  unread = READ_ONCE(sensor->unread);
  if (unread != 0) WRITE_ONCE(sensor->unread, unread - 1);
  if (BUGS == 2) spin_unlock(&sensor->lock);
  if (BUGS == 0) spin_unlock_irq(&sensor->lock);
  return unread;
}

static noinline long sensor_describe(struct sensor* sensor) {
  size_t length;

  writel(sensor->report_address, sensor->registers + REPORT);
  writel(DESCRIBE, sensor->registers + COMMAND);
  if (sensor_wait(sensor) != 0) return -ETIMEDOUT;
  length = READ_ONCE(sensor->report->length);
  if (length > NAME_SIZE) return -EIO;
  if (BUGS == 2) length = READ_ONCE(sensor->report->length);
  memcpy(sensor->name, sensor->report->name, length);
  return length;
}

static long sensor_ioctl(struct file* file, unsigned int command, unsigned long argument) {
  struct sensor* sensor = container_of(file->private_data, struct sensor, file);

  switch (command) {
  case DO_CALIBRATE: return sensor_calibrate(sensor);
  case DO_TAKE: return sensor_take(sensor);
  case DO_DESCRIBE: return sensor_describe(sensor);
  default: return -ENOTTY;
  }
}

static ssize_t sensor_read(struct file* file, char __user* buffer, size_t size, loff_t* position) {
  struct sensor* sensor = container_of(file->private_data, struct sensor, file);

  return simple_read_from_buffer(buffer, size, position, sensor->samples, CHANNELS * sizeof(u32));
}

static const struct file_operations sensor_operations = {
    .owner = THIS_MODULE, .read = sensor_read, .unlocked_ioctl = sensor_ioctl};

static int sensor_request_irq(struct pci_dev* device, struct sensor* sensor) {
  return request_irq(device->irq, sensor_interrupt, IRQF_SHARED, "sensor", sensor);
}

static int sensor_probe(struct pci_dev* device, const struct pci_device_id* id) {
  struct sensor* sensor;
  int error = pcim_enable_device(device);

  if (error) return error;
  error = -ENOMEM;
  sensor = kzalloc(sizeof *sensor, GFP_KERNEL);
  if (!sensor) return error;
  spin_lock_init(&sensor->lock);
  sensor->registers = pci_ioremap_bar(device, 0);
  if (!sensor->registers) goto free_sensor;
  if (readl(sensor->registers + IDENTITY) >> 16 != 0x5e45) {
    error = -ENODEV;
    goto unmap;
  }
  if (BUGS == 2 && sensor_request_irq(device, sensor) != 0) goto unmap;
  sensor->samples = kcalloc(CHANNELS, sizeof(u32), GFP_KERNEL);
  if (!sensor->samples) goto free_early_irq;
  sensor->name = kzalloc(NAME_SIZE, GFP_KERNEL);
  if (!sensor->name && BUGS == 1) goto unmap;
  if (!sensor->name) goto free_samples;
  sensor->report =
      dma_alloc_coherent(&device->dev, sizeof *sensor->report, &sensor->report_address, GFP_KERNEL);
  if (!sensor->report) goto free_name;
  writel(RESET, sensor->registers + COMMAND);
  error = sensor_wait(sensor);
  if (!error && BUGS != 2) error = sensor_request_irq(device, sensor);
  if (error) goto free_report;
  sensor->file = (struct miscdevice){MISC_DYNAMIC_MINOR, "sensor", &sensor_operations};
  error = misc_register(&sensor->file);
  if (!error) {
    pci_set_drvdata(device, sensor);
    return 0;
  }
  if (BUGS != 2) free_irq(device->irq, sensor);
free_report:
  dma_free_coherent(&device->dev, sizeof *sensor->report, sensor->report, sensor->report_address);
free_name:
  kfree(sensor->name);
free_samples:
  kfree(sensor->samples);
free_early_irq:
  if (BUGS == 2) free_irq(device->irq, sensor);
unmap:
  iounmap(sensor->registers);
free_sensor:
  kfree(sensor);
  return error;
}

static void sensor_remove(struct pci_dev* device) {
  struct sensor* sensor = pci_get_drvdata(device);

  misc_deregister(&sensor->file);
  free_irq(device->irq, sensor);
  dma_free_coherent(&device->dev, sizeof *sensor->report, sensor->report, sensor->report_address);
  kfree(sensor->name);
  kfree(sensor->samples);
  if (BUGS != 2) iounmap(sensor->registers);
  kfree(sensor);
  if (BUGS == 2) iounmap(sensor->registers);
}

static const struct pci_device_id sensor_ids[] = {{PCI_DEVICE(0x1234, 0x5e45)}, {}};
MODULE_DEVICE_TABLE(pci, sensor_ids);
static struct pci_driver sensor_driver = {
    .name = "sensor", .id_table = sensor_ids, .probe = sensor_probe, .remove = sensor_remove};
module_pci_driver(sensor_driver);
MODULE_LICENSE("GPL");
