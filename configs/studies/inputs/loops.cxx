// A workload for GCC. It includes no header, so most of the time goes to optimising.

void sort(int *a, int n)
{
    if (n < 2)
        return;
    int pivot = a[n / 2], i = 0, j = n - 1;
    while (i <= j) {
        while (a[i] < pivot)
            i++;
        while (a[j] > pivot)
            j--;
        if (i <= j) {
            int kept = a[i];
            a[i++] = a[j];
            a[j--] = kept;
        }
    }
    sort(a, j + 1);
    sort(a + i, n - i);
}

template <typename T>
void multiply(T *c, const T *a, const T *b, int n)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            T sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
}

template void multiply(int *, const int *, const int *, int);
template void multiply(float *, const float *, const float *, int);
template void multiply(double *, const double *, const double *, int);
