// Recording from the microphone with one button.

export function recordWith(button, onClip, onError) {
  let recorder = null;

  async function start() {
    if (!navigator.mediaDevices) throw new Error("The microphone needs HTTPS or localhost.");
    const stream = await navigator.mediaDevices.getUserMedia({
      audio: { noiseSuppression: false, echoCancellation: false },
    });
    recorder = new MediaRecorder(stream);
    recorder.ondataavailable = ({ data }) => {
      for (const track of stream.getTracks()) track.stop();
      recorder = null;
      button.textContent = "Record";
      button.ariaPressed = null;
      const name = data.type.includes("mp4") ? "recording.m4a" : "recording.webm";
      onClip(new File([data], name, { type: data.type }));
    };
    recorder.start();
    button.textContent = "Stop recording";
    button.ariaPressed = "true";
  }

  let starting = null;
  button.onclick = () => {
    if (recorder) recorder.stop();
    else starting ??= start().catch(onError).finally(() => (starting = null));
  };
}
